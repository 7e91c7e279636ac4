#include "media/draw/draw.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <future>

#include "base/sha256.h"
#include "base/unicode.h"
#include "media/draw/fonts.h"
#include "media/draw/text_renderer.h"
#include "support/files.h"

namespace mien::media {
namespace {

using testing::ElementsAre;

constexpr std::uint8_t kBackground = 128;

Image drawn(const std::vector<Face>& faces, int width = 300, int height = 200) {
  Image image(width, height);
  std::ranges::fill(image.bytes(), kBackground);
  draw_faces(image, faces);
  return image;
}

Face named(const std::string& name, const Box& box = {100, 60, 90, 90}) {
  return {.box = box,
          .score = 0.9F,
          .landmarks = {{130, 90}},
          .identity = Match{name, 1, 0.7F},
          .similarity = 0.7F};
}

std::vector<int> pixel(const Image& image, std::size_t x, int y) {
  const std::uint8_t* rgb = image.row(y) + x * kRgb;
  return {rgb, rgb + kRgb};
}

/// The number of dark pixels, which only text has.
int ink(const Image& image) {
  int count = 0;
  for (std::size_t green = 1; green < image.bytes().size(); green += kRgb)
    count += image.bytes()[green] < 100 ? 1 : 0;
  return count;
}

TEST(Draw, MarksTheBoxAndLandmarksInTheColourOfTheOutcome) {
  Face face = named("Ada");
  const Image known = drawn({face});
  EXPECT_THAT(pixel(known, 99, 100), ElementsAre(80, 230, 120));
  EXPECT_THAT(pixel(known, 130, 90), ElementsAre(80, 230, 120));
  EXPECT_THAT(pixel(known, 100, 100), testing::Each(kBackground));
  face.identity.reset();
  EXPECT_THAT(pixel(drawn({face}), 99, 100), ElementsAre(255, 160, 50));
  face.similarity.reset();
  EXPECT_THAT(pixel(drawn({face}), 99, 100), ElementsAre(90, 200, 255));
}

TEST(Draw, KeepsTheWholeLabelInThePicture) {
  const int expected = ink(drawn({named("Zoë")}));
  EXPECT_GT(expected, 50);
  for (const Box& box : {Box{-40, -40, 90, 90}, Box{280, 180, 90, 90}, Box{0, -10, 90, 300}}) {
    EXPECT_EQ(ink(drawn({named("Zoë", box)})), expected);
  }
}

TEST(Draw, MovesALabelOutOfAnothersWay) {
  const Face left = named("Ada Lovelace", {20, 60, 66, 66});
  const Face right = named("Grace Hopper", {90, 60, 66, 66});
  EXPECT_EQ(ink(drawn({left, right})), ink(drawn({left})) + ink(drawn({right})));
}

TEST(Draw, ShortensALongNameButKeepsItsSimilarity) {
  Face face = named(std::string(1000, 'W'));
  const Image before = drawn({face});
  face.identity->similarity = 0.71F;
  EXPECT_NE(sha256(drawn({face}).bytes()), sha256(before.bytes()));
}

TEST(Draw, CopesWithAbsurdBoxesAndTinyPictures) {
  EXPECT_GT(ink(drawn({named("Ada", {NAN, -1e30F, INFINITY, -5})})), 0);
  EXPECT_THAT(pixel(drawn({named("Ada")}, 1, 1), 0, 0), ElementsAre(80, 230, 120));
}

TEST(Draw, GivesTheSamePictureOnEveryThread) {
  const auto digest = [] { return sha256(drawn({named("Ольга 김")}).bytes()); };
  std::future<std::string> other = std::async(std::launch::async, digest);
  const std::string own = digest();
  EXPECT_EQ(own, other.get());
}

TEST(TextRenderer, TakesACharacterFromTheFirstFontThatHasIt) {
  const Font real = find_system_fonts().front();
  ASSERT_TRUE(real.has(U'A'));
  Font absent{.file = "no-such-font.ttf"};
  absent.coverage[0].set('B');
  const std::vector<Font> fonts = {absent, real};
  TextRenderer renderer(fonts);
  EXPECT_THAT(renderer.set(U"A", 40).ink, testing::Contains(255));
  EXPECT_THAT([&] { renderer.set(U"B", 40); }, test::FailsWith("no-such-font.ttf cannot be read"));
}

TEST(Fonts, NamesThePackagesWhenThereIsNone) {
  const test::TemporaryFolder folder;
  std::ofstream(folder / "fonts.conf")
      << "<fontconfig><cachedir>" << folder.path().string() << "</cachedir></fontconfig>";
  const char* variable = std::getenv("FONTCONFIG_FILE");
  const std::string previous = variable != nullptr ? variable : "";
  setenv("FONTCONFIG_FILE", (folder / "fonts.conf").c_str(), 1);
  EXPECT_THAT(find_system_fonts, test::FailsWith("fonts-dejavu-core"));
  previous.empty() ? unsetenv("FONTCONFIG_FILE") : setenv("FONTCONFIG_FILE", previous.c_str(), 1);
}

TEST(Unicode, ReadsUtf8AndReplacesOtherBytes) {
  EXPECT_EQ(characters_of("Zoë 김😀"), U"Zoë 김😀");
  EXPECT_EQ(characters_of("\u1100\u1175\u11B7\u1112\u1161"), U"김하");
  EXPECT_EQ(characters_of("Ren\xE9 \xC0\x80\xE2\x82"), U"Ren\uFFFD \uFFFD\uFFFD\uFFFD\uFFFD");
}

}  // namespace
}  // namespace mien::media
