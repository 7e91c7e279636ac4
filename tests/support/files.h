#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string_view>

#include "mien/error.h"

namespace mien::test {

/// The folder of models and public data sets: $MIEN_TEST_DATA, or ../shared.
std::filesystem::path shared_folder();

/// A fresh folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Matches a callable that throws mien::Error with `text` in its message.
inline auto FailsWith(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

}  // namespace mien::test

/// Skips the test when the shared folder is missing. In CI, skips.cc turns that into a failure.
#define MIEN_NEEDS_SHARED_FOLDER()                                              \
  if (!std::filesystem::is_directory(mien::test::shared_folder() / "models")) { \
    GTEST_SKIP() << "no models and data at " << mien::test::shared_folder();    \
  }
