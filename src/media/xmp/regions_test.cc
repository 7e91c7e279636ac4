#include "media/xmp/regions.h"

#include <fmt/format.h>
#include <zlib.h>

#include <random>

#include "base/file.h"
#include "base/text.h"
#include "media/xmp/sidecar.h"
#include "media/xmp/xmp.h"
#include "support/files.h"

namespace mien::media::regions_test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using test::FailsWith;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr Size kSize = {200, 100};
constexpr Box kLeft = {20, 10, 40, 20};
constexpr Box kRight = {120, 50, 40, 20};

std::string content(const fs::path& path) {
  const std::vector<std::uint8_t> bytes = read_file(path, 1 << 25);
  return {bytes.begin(), bytes.end()};
}

std::string number(std::size_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

std::string reversed(const std::string& text) { return {text.rbegin(), text.rend()}; }

std::string packet(const std::string& properties) {
  return R"(<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
    <r:Description r:about="" xmlns:m="http://www.metadataworkinggroup.com/schemas/regions/"
    xmlns:a="http://ns.adobe.com/xmp/sType/Area#" xmlns:stDim="urn:other">)" +
         properties + "</r:Description></r:RDF></x:xmpmeta>";
}

std::string listed(const std::string& items) {
  return R"(<m:Regions r:parseType="Resource"><m:RegionList><r:Bag>)" + items +
         "</r:Bag></m:RegionList></m:Regions>";
}

/// A region at kLeft, unless it is given another centre.
std::string item(const std::string& fields, const std::string& centre = R"(a:x="0.2" a:y="0.2")") {
  return fmt::format(R"(<r:li><r:Description {}><m:Area {} a:w="0.2" a:h="0.2"/></r:Description></r:li>)",
                     fields, centre);
}

std::string ada() { return packet(listed(item(R"(m:Name="Ada" m:Type="Face")"))); }

std::string microsoft_list() {
  return R"(<RegionInfo xmlns="http://ns.microsoft.com/photo/1.2/" r:parseType="Resource"
    xmlns:i="http://ns.microsoft.com/photo/1.2/t/RegionInfo#" xmlns:p="http://ns.microsoft.com/photo/1.2/t/Region#">
    <i:Regions><r:Bag><r:li p:PersonDisplayName="Bill" p:Rectangle="0.1, 0.1, 0.2, 0.2" p:PersonEmailDigest="B1"/>
    </r:Bag></i:Regions></RegionInfo>)";
}

std::string tiff(int orientation, const std::string& xmp = "") {
  return "MM\0*\0\0\0\x08\0\x02\x01\x12\0\x03\0\0\0\x01"s + number(orientation, 2) + "\0\0\x02\xBC\0\x01"s +
         number(xmp.size(), 4) + number(38, 4) + number(0, 4) + xmp;
}

std::string app1(const std::string& body) { return "\xFF\xE1" + number(body.size() + 2, 2) + body; }

/// Only the headers, which is all that regions need.
std::string jpeg(const std::string& xmp = "", int orientation = 1, const std::string& more = "") {
  return "\xFF\xD8" + app1("Exif\0\0"s + tiff(orientation)) + app1("http://ns.adobe.com/xap/1.0/\0"s + xmp) +
         more + "\xFF\xDA";
}

std::string deflated(const std::string& text) {
  uLongf size = compressBound(text.size());
  std::string packed(size, 0);
  compress2(reinterpret_cast<Bytef*>(packed.data()), &size, bytes_of(text).data(), text.size(), 1);
  return packed.substr(0, size);
}

std::string png(const std::string& type, const std::string& body) {
  return "\x89PNG\r\n\x1A\n" + number(body.size(), 4) + type + body + "CRC.";
}

std::string box(const std::string& type, const std::string& body) {
  return number(body.size() + 8, 4) + type + body;
}

/// Item 1 is the picture, with two properties, and item 2 is its XMP.
std::string heic(const std::string& xmp, const std::string& properties = box("free", "") + box("free", "")) {
  const std::string types =
      box("infe", "\2\0\0\0\0\1\0\0hvc1\0"s) + box("infe", "\2\0\0\0\0\2\0\0mime\0application/rdf+xml\0"s);
  const std::string owners = box("ipma", number(1, 8) + "\0\1\2\x81\x82"s);
  const std::string places = "\1\0\0\0\x44\0\0\1\0\2\0\1\0\0\0\1"s + number(xmp.size(), 8);
  return box("ftyp", "heic\0\0\0\0mif1"s) +
         box("meta", number(0, 4) + box("pitm", number(1, 6)) + box("iinf", number(2, 6) + types) +
                         box("iprp", box("ipco", properties) + owners) + box("iloc", places) +
                         box("idat", xmp));
}

std::vector<std::string> files_with(const std::string& xmp) {
  const std::string digest(32, 'D');
  const auto extension = [&](std::size_t offset, std::size_t count) {
    return app1("http://ns.adobe.com/xmp/extension/\0"s + digest + number(xmp.size(), 4) + number(offset, 4) +
                xmp.substr(offset, count));
  };
  std::string hexadecimal = "\nxmp\n     123\n";
  for (const char c : xmp) hexadecimal += fmt::format("{:02x}{}", c, c == '>' ? "\n" : "");
  const auto chunk = [](const std::string& type, const std::string& body) {
    return type + reversed(number(body.size(), 4)) + body + std::string(body.size() % 2, 0);
  };
  return {
      jpeg(xmp + '\0'),
      jpeg(packet("<HasExtendedXMP>" + digest + "</HasExtendedXMP>"), 1,
           extension(150, xmp.size()) + extension(0, 150)),
      png("iTXt", "XML:com.adobe.xmp\0\0\0\0\0"s + xmp),
      png("iTXt", "XML:com.adobe.xmp\0\1\0\0\0"s + deflated(xmp)),
      png("zTXt", "Raw profile type xmp\0\0"s + deflated(hexadecimal)),
      chunk("RIFF", "WEBP" + chunk("VP8X", "\4" + std::string(9, 0)) +
                        chunk("VP8L", "\x2F\0\0\0\0\x07\x10\x11\x11\x88\x88\xFE\x07"s) + chunk("XMP ", xmp)),
      tiff(1, xmp),
      heic(xmp),
      "GIF89a\1\0\1\0\x80\0\0rgbrgb,\0\0\0\0\1\0\1\0\0\2\2\x44\1\0!\xFF\x0BXMP DataXMP"s + xmp +
          "\x01\xFF\xFE"};
}

std::vector<std::string> described(std::span<const Region> regions) {
  std::vector<std::string> lines;
  for (const auto& [name, at, in_sidecar, dhash] : regions)
    lines.push_back(fmt::format("{} {:.0f} {:.0f} {:.0f} {:.0f}", name, at.x, at.y, at.width, at.height));
  return lines;
}

std::vector<std::string> regions_in(const std::string& file, Size shown = kSize) {
  return described(read_regions(std::vector<std::uint8_t>(file.begin(), file.end()), {}, shown));
}

class Regions : public testing::Test {
 protected:
  Regions() { put("a.jpg", jpeg()); }

  void put(std::string_view name, const std::string& text) const {
    write_file(folder / name, bytes_of(text));
  }
  std::vector<std::string> read(std::string_view name = "a.jpg") const {
    return described(read_regions(bytes_of(content(folder / name)), folder / name, kSize));
  }
  bool write(const std::vector<Region>& faces) const { return write_regions(folder / "a.jpg", kSize, faces); }
  std::string sidecar() const { return content(folder / "a.jpg.xmp"); }

  test::TemporaryFolder folder;
};

TEST_F(Regions, AreReadFromEveryFormat) {
  for (const std::string& file : files_with(ada()))
    EXPECT_THAT(regions_in(file), ElementsAre("Ada 20 10 40 20")) << file.substr(0, 16);
}

TEST_F(Regions, AreReadAsDigikamAndExiftoolWriteThem) {
  MIEN_NEEDS_SHARED_FOLDER();
  const fs::path samples = test::shared_folder() / "data/formats/mwg-regions";
  for (const char* name : {"portrait.jpg", "portrait-orientation-6.jpg"}) {
    EXPECT_THAT(regions_in(content(samples / name), {840, 700}),
                ElementsAre("Marie Curie 262 146 95 139", "Pierre Curie 537 83 81 169"));
  }
  put("a.jpg.xmp", content(samples / "XMP5.xmp"));
  EXPECT_TRUE(write({{"Ada", kLeft}}));
  EXPECT_THAT(read(), ElementsAre("Ada 20 10 40 20"));  // "Region 1" is eight times the picture's size.
  EXPECT_THAT(sidecar(), AllOf(HasSubstr("Region 1"), HasSubstr("verfänglich"), HasSubstr("ingénieux")));
}

TEST_F(Regions, ReferToTheStoredPixelsInAllOrientations) {
  const std::pair<const char*, const char*> centres[] = {{"0.2", "0.3"}, {"0.8", "0.3"}, {"0.8", "0.7"},
                                                         {"0.2", "0.7"}, {"0.3", "0.2"}, {"0.3", "0.8"},
                                                         {"0.7", "0.8"}, {"0.7", "0.2"}};
  const auto turn = [](char quarters) { return box("irot", {quarters}); };
  const std::string none = box("free", "");
  const std::string mirror = box("imir", "\1");
  const std::string flip = box("imir", "\0"s);
  const std::string properties[] = {turn(0) + none, mirror + none,  turn(2) + none,   none + flip,
                                    turn(1) + flip, turn(3) + none, turn(1) + mirror, turn(1) + none};
  for (int i = 0; i < 8; ++i) {
    for (const std::string& file : {jpeg("", i + 1), tiff(i + 1), heic("", properties[i])}) {
      put("a.jpg", file);
      fs::remove(folder / "a.jpg.xmp");
      EXPECT_TRUE(write({{"Ada", {20, 10, 40, 40}}}));
      EXPECT_THAT(read(), ElementsAre("Ada 20 10 40 40"));
      EXPECT_THAT(sidecar(), AllOf(HasSubstr("x>"s + centres[i].first), HasSubstr("y>"s + centres[i].second),
                                   HasSubstr(i < 4 ? "<stDim:w>200<" : "<stDim:w>100<")))
          << i + 1;
      EXPECT_EQ(content(folder / "a.jpg"), file);
    }
  }
}

TEST_F(Regions, OnlyNamedFacesAreRead) {
  const std::string others = item(R"(m:Type="Face")") + item(R"(m:Name="Rex" m:Type="Pet")") +
                             item(R"(m:Name="Lost")", R"(a:x="nan" a:y="0.2")") +
                             item(R"(m:Name="Far")", R"(a:x="7" a:y="0.2")");
  const std::string spelt_out = R"(<r:li r:parseType="Resource"><m:Name> A<![CDATA[&]]>B </m:Name>
    <m:Area r:parseType="Resource"><a:x>.7</a:x><a:y>0.6</a:y><a:w>2e-1</a:w><a:h>0.2</a:h></m:Area></r:li>)";
  EXPECT_THAT(regions_in(jpeg(packet(listed(others + spelt_out)))), ElementsAre("A&B 120 50 40 20"));
}

TEST_F(Regions, ASecondWriteChangesNothing) {
  EXPECT_FALSE(write({{"", kLeft}}));
  EXPECT_THAT(find_sidecars(folder / "a.jpg"), IsEmpty());
  const std::vector<Region> faces = {{"Ada", kLeft}, {"", kRight}, {"Edge", {190, 95, 40, 20}}};
  EXPECT_TRUE(write(faces));
  EXPECT_FALSE(write(faces));
  EXPECT_THAT(read(), ElementsAre("Ada 20 10 40 20", "Edge 190 95 10 5"));
}

TEST_F(Regions, ASidecarStartsFromThePicturesOwnAndReplacesThem) {
  put("a.jpg",
      jpeg(packet(listed(item(R"(m:Type="Focus")") + item(R"(m:Name="Ada")") + item(R"(m:Name="Ada")")))));
  EXPECT_FALSE(write({{"Ada", {22, 11, 36, 20}}}));
  EXPECT_TRUE(write({{"Bob", kRight}}));
  EXPECT_THAT(read(), ElementsAre("Ada 20 10 40 20", "Ada 20 10 40 20", "Bob 120 50 40 20"));
  EXPECT_GT(sidecar().find("Focus"), sidecar().find("Bob"));
  EXPECT_TRUE(write({{"", kLeft}, {"", kRight}}));
  EXPECT_THAT(read(), IsEmpty());
  EXPECT_THAT(sidecar(), AllOf(HasSubstr("Focus"), Not(HasSubstr("Ada"))));
}

TEST_F(Regions, AllElseInASidecarIsKept) {
  const std::string other = "<!-- note --><stDim:title> two&#13;\n lines &amp; more </stDim:title>";
  put("a.jpg.xmp", packet(other + listed(item(R"(m:Description="from a phone")"))));
  fs::permissions(folder / "a.jpg.xmp", fs::perms(0640));
  EXPECT_TRUE(write({{"Ada", {22, 11, 36, 20}}}));
  EXPECT_THAT(read(), ElementsAre("Ada 20 10 40 20"));
  EXPECT_THAT(sidecar(), AllOf(HasSubstr(other), HasSubstr("from a phone"), HasSubstr("<stDim2:w>200<")));
  EXPECT_EQ(fs::status(folder / "a.jpg.xmp").permissions(), fs::perms(0640));
}

TEST_F(Regions, MicrosoftsListIsReadAndKeptInStep) {
  EXPECT_THAT(regions_in(jpeg(packet(microsoft_list() + listed("")))), IsEmpty());
  put("a.jpg", jpeg(packet(microsoft_list())));
  EXPECT_THAT(read(), ElementsAre("Bill 20 10 40 20"));
  EXPECT_TRUE(write({{"Bob", kRight}}));
  EXPECT_THAT(read(), ElementsAre("Bill 20 10 40 20", "Bob 120 50 40 20"));
  EXPECT_TRUE(write({{"Ada", kLeft}}));
  EXPECT_THAT(sidecar(), AllOf(HasSubstr(R"(PersonDisplayName="Ada")"), HasSubstr("PersonDisplayName>Bob"),
                               Not(HasSubstr("Bill")), Not(HasSubstr("B1"))));
}

TEST_F(Regions, NamesStayText) {
  for (const std::string name : {"\"O'Neil\" <script>&amp; ]]> -->", "=김민준 مريم"}) {
    for (const std::string& before : {packet(""), ada()}) {
      put("a.jpg.xmp", before);
      EXPECT_TRUE(write({{name, kLeft}}));
      EXPECT_THAT(read(), ElementsAre(name + " 20 10 40 20"));
      EXPECT_THAT(sidecar(), Not(HasSubstr("<script")));
    }
  }
  EXPECT_TRUE(write({{"Ren\xE9\x01\nB", kLeft}}));
  EXPECT_FALSE(write({{"Ren\xE9\x01\nB", kLeft}}));
  EXPECT_THAT(read(), ElementsAre("Ren\uFFFD\uFFFD B 20 10 40 20"));
}

TEST_F(Regions, ASharedSidecarIsCopiedAndNotChanged) {
  put("a.XMP", ada());
  EXPECT_TRUE(write({{"Eve", kLeft}}));
  EXPECT_THAT(find_sidecars(folder / "a.jpg"), ElementsAre(folder / "a.XMP"));
  put("a.PNG", jpeg());
  EXPECT_TRUE(write({{"Bob", kRight}}));
  EXPECT_THAT(read(), ElementsAre("Eve 20 10 40 20", "Bob 120 50 40 20"));
  EXPECT_THAT(read("a.PNG"), ElementsAre("Eve 20 10 40 20"));
  put("a.jpg.png", jpeg());
  EXPECT_THAT(read("a.jpg.png"), IsEmpty());
}

TEST_F(Regions, ALinkedSidecarStaysALink) {
  fs::create_symlink("elsewhere", folder / "a.jpg.xmp");
  EXPECT_THAT([&] { write({{"Bob", kLeft}}); }, FailsWith("a.jpg.xmp: the file cannot be written"));
  put("elsewhere", ada());
  EXPECT_TRUE(write({{"Bob", kLeft}}));
  EXPECT_THAT(content(folder / "elsewhere"), HasSubstr("Bob"));
}

TEST_F(Regions, DamagedXmpIsPassedOverInAPictureAndRefusedInASidecar) {
  const auto repeated = [](const std::string& text, int count) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
  };
  const std::pair<std::string, std::string> cases[] = {
      {"", "the file is empty"},
      {ada().substr(0, 400), "the XMP is damaged"},
      {"<html/>", "the file is XML, but not XMP"},
      {"<!DOCTYPE x [<!ENTITY a 'b'>]>" + ada(), "the XMP has a document type"},
      {packet(repeated("<a>", 100'000) + repeated("</a>", 100'000)), "the XMP is nested deeper"},
      {packet(listed(repeated("<r:li/>", 2'001))), "the XMP has more than the limit of 2000 regions"},
      {"<a" + repeated(" b=''", 10'001) + "/>",
       "an element of the XMP has more than the limit of 10000 attributes"},
      {ada() + std::string(kMaxXmpBytes, ' '), "the file is larger than the limit of 16 MiB"}};
  for (const auto& [xmp, cause] : cases) {
    EXPECT_THAT(read_regions(bytes_of(tiff(1, xmp)), {}, kSize), IsEmpty());
    put("a.jpg.xmp", xmp);
    EXPECT_THAT([&] { read(); }, FailsWith("a.jpg.xmp: " + cause));
    EXPECT_THAT([&] { write({{"Bob", kLeft}}); }, FailsWith("a.jpg.xmp: " + cause));
    EXPECT_EQ(fs::file_size(folder / "a.jpg.xmp"), xmp.size());
  }
}

TEST_F(Regions, MutatedPicturesNeverThrow) {
  std::mt19937 random(1);
  for (const std::string& original : files_with(ada())) {
    for (int round = 0; round < 200; ++round) {
      std::string file = original;
      file[random() % (round % 2 == 0 ? file.size() : 150)] = static_cast<char>(random());
      if (round % 5 == 0) file.resize(random() % file.size());
      EXPECT_LE(regions_in(file).size(), 1);
    }
  }
}

TEST(PairRegions, GivesEachRegionToItsBestBox) {
  const std::vector<Region> regions = {{"loose", {0, 0, 200, 200}}, {"tight", {300, 0, 50, 50}}};
  const std::vector<Box> boxes = {
      {310, 5, 50, 50}, {50, 50, 100, 100}, {302, 0, 50, 50}, {5, 5, 20, 20}, {335, 0, 50, 50}};
  EXPECT_THAT(pair_regions(regions, boxes), ElementsAre(-1, 0, 1, -1, -1));
}

}  // namespace
}  // namespace mien::media::regions_test
