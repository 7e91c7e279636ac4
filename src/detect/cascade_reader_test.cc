#include "detect/cascade_reader.h"

#include "base/text.h"
#include "support/files.h"

namespace mien::detect::cascade_reader_test {
namespace {

using test::FailsWith;

std::string times(int count, const std::string& text) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

auto reading(const std::string& features, const std::string& trees = "") {
  const std::string xml =
      "<opencv_storage><c><featureType>HAAR</featureType><width>6</width><height>6</height><features>" +
      features + "</features><stages><_><stageThreshold>0</stageThreshold><weakClassifiers>" + trees +
      "</weakClassifiers></_></stages></c></opencv_storage>";
  return [=] { read_cascade(bytes_of(xml)); };
}

std::string tree(int nodes) {
  return "<_><internalNodes>" + times(nodes, "0 0 0 0 ") + "</internalNodes><leafValues>1</leafValues></_>";
}

TEST(CascadeReader, NamesEachLimit) {
  EXPECT_NO_THROW(reading("<_/>", tree(32))());
  EXPECT_THAT(reading("<_/>", tree(33)), FailsWith("the limit is 32"));
  EXPECT_THAT(reading("<_/>", times(3126, tree(32))), FailsWith("limit of 100000 nodes"));
  EXPECT_THAT(reading(times(100'001, "<_/>")), FailsWith("limit of 100000 features"));
  EXPECT_THAT(reading(times(100'000, "<_>") + times(100'000, "</_>")),
              FailsWith("deeper than the limit of 16"));
}

}  // namespace
}  // namespace mien::detect::cascade_reader_test
