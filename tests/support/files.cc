#include "support/files.h"

#include <cstdlib>

namespace mien::test {

std::filesystem::path shared_folder() {
  const char* folder = std::getenv("MIEN_TEST_DATA");
  return folder != nullptr ? folder : "../shared";
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "mien-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot make a temporary folder");
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace mien::test
