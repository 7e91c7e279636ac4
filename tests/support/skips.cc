// In CI, a test that skips fails, unless it lacks hardware. tests/conftest.py has the same rule for pytest.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace mien::test {
namespace {

/// The reason for a skip must contain one of these.
constexpr std::string_view kAllowedSkips[] = {
    // Absent hardware.
    "there is no GPU",
    "no NVIDIA driver is installed",
    "the NVIDIA driver sees no GPU",
    "this build has no CUDA module",
    "this processor has no",
    "the GPU has no JPEG engines",
    // Work that this kind of device does not do, by design.
    "left to the CPU",
    "leaves JPEGs to the host",
    "makes no quantized index",
    "a CPU takes one sample at a time",
    "only the CPU promises it",
};

bool is_allowed_skip(std::string_view reason) {
  return std::ranges::any_of(kAllowedSkips,
                             [&](std::string_view allowed) { return reason.find(allowed) != reason.npos; });
}

class SkipListener : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& test) override {
    const testing::TestResult& result = *test.result();
    if (!result.Skipped()) return;
    const std::string reason = result.GetTestPartResult(result.total_part_count() - 1).message();
    EXPECT_TRUE(is_allowed_skip(reason)) << "CI allows no skip for this reason: " << reason;
  }
};

/// Adds the listener after GoogleTest's printer, so that the printer sees its failures.
class SkipEnvironment : public testing::Environment {
  void SetUp() override {
    if (std::getenv("CI") != nullptr) testing::UnitTest::GetInstance()->listeners().Append(new SkipListener);
  }
};

[[maybe_unused]] const auto* const kSkipEnvironment = testing::AddGlobalTestEnvironment(new SkipEnvironment);

}  // namespace
}  // namespace mien::test
