#include "base/file.h"

#include "base/sha256.h"
#include "support/files.h"

namespace mien {
namespace {

using test::FailsWith;

TEST(File, ReadsBackWhatWasWritten) {
  const test::TemporaryFolder folder;
  const std::vector<std::uint8_t> bytes = {'a', 'b', 'c'};
  write_file(folder / "file", bytes);
  EXPECT_EQ(read_file(folder / "file", bytes.size()), bytes);
  EXPECT_EQ(sha256(bytes), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(File, NamesTheCauseOfAFailure) {
  const test::TemporaryFolder folder;
  EXPECT_THAT([&] { read_file(folder / "missing", 1); }, FailsWith("no such file"));
  EXPECT_THAT([&] { read_file(folder.path(), 1); }, FailsWith("a folder"));
  EXPECT_THAT([&] { write_file(folder / "missing/file", {}); }, FailsWith("cannot be written"));
}

TEST(File, StopsReadingAnEndlessStreamAtTheLimit) {
  EXPECT_THAT([] { read_file("/dev/zero", 1 << 20); }, FailsWith("limit of 1 MiB"));
}

}  // namespace
}  // namespace mien
