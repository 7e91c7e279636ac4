#include "npy/npy_header.h"

#include <algorithm>
#include <charconv>

#include "fail.h"

namespace mien::cli {
namespace {

[[noreturn]] void fail_damaged_header() { fail("the .npy header is damaged"); }

/// Reads the few Python literals that a header has.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool take(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail_damaged_header();
  }

  /// Calls `read_item` for each item between two brackets.
  template <typename ReadItem>
  void items(std::string_view open, std::string_view close, ReadItem read_item) {
    expect(open);
    while (!take(close)) {
      read_item();
      if (!take(",")) return expect(close);
    }
  }

  std::string_view string() {
    const std::string_view quote = take("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view content = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(content.size());
    expect(quote);
    return content;
  }

  bool boolean() {
    if (take("True")) return true;
    expect("False");
    return false;
  }

  std::int64_t length() {
    skip_space();
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0) fail_damaged_header();
    rest_.remove_prefix(end - rest_.data());
    take("L");  // Python 2 wrote this after long integers.
    return value;
  }

 private:
  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  std::string_view rest_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text) {
  NpyHeader header;
  Scanner scanner(text);
  std::vector<std::string_view> missing = {"descr", "fortran_order", "shape"};
  scanner.items("{", "}", [&] {
    const std::string_view key = scanner.string();
    if (std::erase(missing, key) == 0) fail_damaged_header();
    scanner.expect(":");
    if (key == "descr") {
      if (scanner.take("[")) fail("the array holds records; it must hold floats or integers");
      header.type = scanner.string();
    } else if (key == "fortran_order") {
      header.fortran_order = scanner.boolean();
    } else {
      scanner.items("(", ")", [&] {
        constexpr std::size_t kMaxAxes = 8;
        if (header.shape.size() == kMaxAxes) fail("the array has more than the limit of {} axes", kMaxAxes);
        header.shape.push_back(scanner.length());
      });
    }
  });
  if (!missing.empty()) fail_damaged_header();
  return header;
}

}  // namespace mien::cli
