#include "collection/report.h"

#include <gtest/gtest.h>

#include "mien/error.h"

namespace mien::collection {
namespace {

Report example_report() {
  const Face face = {{1, 2, 3, 4}, 0.5F, {{5, 6}, {7, 8}}, {0.6F, -0.8F}, 0.25F};
  return {"/a\xff.jpg",
          "method",
          {"",
           false,
           "digest",
           "content",
           -7,
           {640, 480},
           {{face, {0, 9}, gallery::Tag{"Ada", true}}, {}},
           "unread"}};
}

TEST(Report, ArrivesAsItLeft) {
  const std::string bytes = encode_report(example_report());
  const Report report = decode_report(bytes);
  EXPECT_EQ(encode_report(report), bytes);
  EXPECT_EQ(report.file, "/a\xff.jpg");
  ASSERT_EQ(report.finding.sightings.size(), 2);
  EXPECT_EQ(report.finding.sightings[0].face.embedding, (std::vector{0.6F, -0.8F}));
  EXPECT_EQ(report.finding.sightings[0].tag.value().name, "Ada");
  EXPECT_FALSE(report.finding.sightings[1].tag);
}

TEST(Report, IsRefusedIfCutOffOrFromAnotherVersion) {
  std::string bytes = encode_report(example_report());
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(decode_report(bytes.substr(0, size)), Error);
  EXPECT_THROW(decode_report(bytes + "x"), Error);
  EXPECT_THROW(decode_report(bytes.insert(5, "9")), Error);
}

}  // namespace
}  // namespace mien::collection
