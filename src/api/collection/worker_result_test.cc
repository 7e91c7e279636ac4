#include "api/collection/worker_result.h"

#include <gtest/gtest.h>

#include "mien/error.h"

namespace mien::collection {
namespace {

WorkerResult example_report() {
  const Face face = {{1, 2, 3, 4}, 0.5F, {{5, 6}, {7, 8}}, {0.6F, -0.8F}, 0.25F};
  return {"/a\xff.jpg",
          "method",
          {"",
           false,
           "digest",
           "content",
           -7,
           {640, 480},
           {{face, {0, 9}, store::Tag{"Ada", true}}, {}},
           "unread"}};
}

TEST(WorkerResult, ArrivesAsItLeft) {
  const std::string bytes = encode_result(example_report());
  const WorkerResult report = decode_result(bytes);
  EXPECT_EQ(encode_result(report), bytes);
  EXPECT_EQ(report.file, "/a\xff.jpg");
  ASSERT_EQ(report.extraction.faces_found.size(), 2);
  EXPECT_EQ(report.extraction.faces_found[0].face.embedding, (std::vector{0.6F, -0.8F}));
  EXPECT_EQ(report.extraction.faces_found[0].tag.value().name, "Ada");
  EXPECT_FALSE(report.extraction.faces_found[1].tag);
}

TEST(WorkerResult, IsRefusedIfCutOffOrFromAnotherVersion) {
  std::string bytes = encode_result(example_report());
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(decode_result(bytes.substr(0, size)), Error);
  EXPECT_THROW(decode_result(bytes + "x"), Error);
  EXPECT_THROW(decode_result(bytes.insert(5, "9")), Error);
}

}  // namespace
}  // namespace mien::collection
