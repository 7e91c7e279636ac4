#include "media/draw/text_renderer.h"

#include <ft2build.h>

#include <algorithm>

#include FT_FREETYPE_H

#include "base/error.h"
#include "base/library.h"

namespace mien::media {
namespace {

constexpr int kSubpixels = 64;  // FreeType's unit of length.

int margin(int size) { return size / 4; }

/// Leaves room for accents above capitals.
int baseline(int size) { return size * 21 / 20; }

int advance_of(const FT_GlyphSlotRec& glyph) {
  return static_cast<int>((glyph.advance.x + kSubpixels / 2) / kSubpixels);
}

void stamp(const FT_Bitmap& bitmap, int left, int top, TextBitmap& line) {
  if (bitmap.pixel_mode != FT_PIXEL_MODE_GRAY) return;
  const int right = std::min(left + static_cast<int>(bitmap.width), line.width);
  const int bottom = std::min(top + static_cast<int>(bitmap.rows), line.height);
  for (int y = std::max(top, 0); y < bottom; ++y) {
    for (int x = std::max(left, 0); x < right; ++x) {
      std::uint8_t& ink = line.ink[y * line.width + x];
      ink = std::max(ink, bitmap.buffer[(y - top) * bitmap.pitch + (x - left)]);
    }
  }
}

}  // namespace

class TextRenderer::State {
 public:
  explicit State(std::span<const Font> fonts) : fonts_(fonts), faces_(fonts.size()) {
    if (MIEN_FUNCTION(freetype_, FT_Init_FreeType)(&library_) != 0)
      fail("FreeType cannot start. {}", kFontAdvice);
  }
  ~State() { done_(library_); }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  /// Valid until the next call. A character that no font has gets the first font's empty box.
  const FT_GlyphSlotRec& glyph(char32_t character, int size, FT_Int32 flags) {
    const auto font = std::ranges::find_if(fonts_, [&](const Font& each) { return each.has(character); });
    const std::size_t index = font == fonts_.end() ? 0 : font - fonts_.begin();
    FT_Face& face = faces_[index];
    const bool loaded = (face != nullptr ||
                         new_face_(library_, fonts_[index].file.c_str(), fonts_[index].index, &face) == 0) &&
                        (face->size->metrics.y_ppem == size || set_size_(face, 0, size) == 0) &&
                        load_(face, character, flags | FT_LOAD_NO_BITMAP | FT_LOAD_NO_HINTING) == 0;
    if (!loaded) fail("the font {} cannot be read", fonts_[index].file);
    return *face->glyph;
  }

 private:
  const Library freetype_{"libfreetype.so.6", kFontAdvice};
  decltype(&FT_Done_FreeType) done_ = MIEN_FUNCTION(freetype_, FT_Done_FreeType);
  decltype(&FT_New_Face) new_face_ = MIEN_FUNCTION(freetype_, FT_New_Face);
  decltype(&FT_Set_Pixel_Sizes) set_size_ = MIEN_FUNCTION(freetype_, FT_Set_Pixel_Sizes);
  decltype(&FT_Load_Char) load_ = MIEN_FUNCTION(freetype_, FT_Load_Char);

  std::span<const Font> fonts_;
  FT_Library library_ = nullptr;
  std::vector<FT_Face> faces_;  // For each font, opened when first needed; the library owns them.
};

TextRenderer::TextRenderer(std::span<const Font> fonts) : state_(std::make_unique<State>(fonts)) {}

TextRenderer::~TextRenderer() = default;

int TextRenderer::advance(char32_t character, int size) {
  return advance_of(state_->glyph(character, size, FT_LOAD_DEFAULT));
}

int TextRenderer::height(int size) { return size * 7 / 5; }

int TextRenderer::width(std::u32string_view text, int size) {
  int total = 2 * margin(size);
  for (const char32_t character : text) total += advance(character, size);
  return total;
}

TextBitmap TextRenderer::set(std::u32string_view text, int size) {
  TextBitmap line{.width = width(text, size), .height = height(size)};
  line.ink.resize(static_cast<std::size_t>(line.width) * line.height);
  int pen = margin(size);
  for (const char32_t character : text) {
    const FT_GlyphSlotRec& glyph = state_->glyph(character, size, FT_LOAD_RENDER);
    stamp(glyph.bitmap, pen + glyph.bitmap_left, baseline(size) - glyph.bitmap_top, line);
    pen += advance_of(glyph);
  }
  return line;
}

}  // namespace mien::media
