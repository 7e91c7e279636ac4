#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "media/draw/fonts.h"

namespace mien::media {

/// One line of text.
struct TextBitmap {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> ink;  ///< [height][width]: how much of each pixel is covered, out of 255.
};

/// Renders text from left to right, taking each character from the first font that has it. One thread at a
/// time.
class TextRenderer {
 public:
  /// `fonts` is not empty, and outlives the renderer.
  explicit TextRenderer(std::span<const Font> fonts);
  ~TextRenderer();

  /// A character's advance width. `size` is the font's em, in pixels.
  int advance(char32_t character, int size);

  // The size of a line, including its margins.
  static int height(int size);
  int width(std::u32string_view text, int size);

  TextBitmap set(std::u32string_view text, int size);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mien::media
