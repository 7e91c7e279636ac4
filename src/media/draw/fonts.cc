#include "media/draw/fonts.h"

#include <fontconfig/fontconfig.h>

#include <array>
#include <memory>

#include "base/error.h"
#include "base/library.h"

namespace mien::media {
namespace {

template <typename Object>
std::unique_ptr<Object, void (*)(Object*)> own(Object* object, void (*destroy)(Object*)) {
  if (object == nullptr) fail("no font was found. {}", kFontAdvice);
  return {object, destroy};
}

auto coverage_of(const Library& fontconfig, const FcCharSet* characters) {
  constexpr std::size_t kWordBits = 32;
  const auto next_page = MIEN_FUNCTION(fontconfig, FcCharSetNextPage);
  decltype(Font::coverage) coverage;
  std::array<FcChar32, FC_CHARSET_MAP_SIZE> words{};
  FcChar32 next = 0;
  for (FcChar32 first = MIEN_FUNCTION(fontconfig, FcCharSetFirstPage)(characters, words.data(), &next);
       first != FC_CHARSET_DONE; first = next_page(characters, words.data(), &next)) {
    auto& page = coverage[first];
    for (std::size_t i = 0; i < words.size(); ++i)
      page |= std::bitset<Font::kPage>(words[i]) << (i * kWordBits);
  }
  return coverage;
}

}  // namespace

bool Font::has(char32_t character) const {
  const auto page = coverage.find(character - character % kPage);
  return page != coverage.end() && page->second[character % kPage];
}

std::vector<Font> find_system_fonts() {
  const Library fontconfig("libfontconfig.so.1", kFontAdvice);
  // Uses a private Fontconfig configuration, so that the host program's default one is untouched.
  const auto config =
      own(MIEN_FUNCTION(fontconfig, FcInitLoadConfigAndFonts)(), MIEN_FUNCTION(fontconfig, FcConfigDestroy));
  const auto wanted =
      own(MIEN_FUNCTION(fontconfig, FcNameParse)(reinterpret_cast<const FcChar8*>("sans-serif:outline=true")),
          MIEN_FUNCTION(fontconfig, FcPatternDestroy));
  MIEN_FUNCTION(fontconfig, FcConfigSubstitute)(config.get(), wanted.get(), FcMatchPattern);
  MIEN_FUNCTION(fontconfig, FcDefaultSubstitute)(wanted.get());
  FcResult result{};
  const auto sorted = own(
      MIEN_FUNCTION(fontconfig, FcFontSort)(config.get(), wanted.get(), /*trim=*/FcTrue, nullptr, &result),
      MIEN_FUNCTION(fontconfig, FcFontSetDestroy));

  std::vector<Font> fonts;
  for (int i = 0; i < sorted->nfont; ++i) {
    const FcPattern* pattern = sorted->fonts[i];
    FcBool outline = FcFalse;
    FcChar8* file = nullptr;
    FcCharSet* characters = nullptr;
    int index = 0;
    MIEN_FUNCTION(fontconfig, FcPatternGetBool)(pattern, FC_OUTLINE, 0, &outline);
    MIEN_FUNCTION(fontconfig, FcPatternGetString)(pattern, FC_FILE, 0, &file);
    MIEN_FUNCTION(fontconfig, FcPatternGetCharSet)(pattern, FC_CHARSET, 0, &characters);
    MIEN_FUNCTION(fontconfig, FcPatternGetInteger)(pattern, FC_INDEX, 0, &index);
    if (outline == FcFalse || file == nullptr || characters == nullptr) continue;
    fonts.push_back({reinterpret_cast<const char*>(file), index, coverage_of(fontconfig, characters)});
  }
  if (fonts.empty()) fail("no font was found. {}", kFontAdvice);
  return fonts;
}

}  // namespace mien::media
