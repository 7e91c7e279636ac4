#include "base/safetensors.h"

#include "base/text.h"
#include "support/files.h"

namespace mien::safetensors_test {
namespace {

using test::FailsWith;

auto decoding(const std::string& header) {
  const std::uint64_t length = header.size();
  const std::string file = std::string(reinterpret_cast<const char*>(&length), sizeof length) + header;
  return [=] { return decode_safetensors(bytes_of(file)); };
}

TEST(Safetensors, NamesTheLimitsOfAHeader) {
  EXPECT_THAT(decoding("{" + std::string(8 << 20, ' ')), FailsWith("limit of 8 MiB"));
  EXPECT_THAT(decoding(R"({"a":[[[[[[[[)"), FailsWith("nested deeper than the limit of 8"));
  EXPECT_EQ(decoding(R"({"__metadata__":{"a":"\"[[[[[[[[["}})")().metadata["a"], "\"[[[[[[[[[");
}

TEST(Safetensors, TakesOnlyWholeNumbers) {
  for (const char* fields :
       {R"("shape":[3e82],"data_offsets":[0,0])", R"("shape":[0],"data_offsets":[-1,0.5])"})
    EXPECT_THAT(decoding(R"({"a":{"dtype":"F32",)" + std::string(fields) + "}}"), FailsWith("whole numbers"));
}

}  // namespace
}  // namespace mien::safetensors_test
