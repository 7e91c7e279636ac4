#include <algorithm>
#include <vector>

#include "base/error.h"
#include "media/image/codecs.h"

namespace mien::media {
namespace {

constexpr std::int64_t kMaxMaxval = 65'535;

[[noreturn]] void fail_cut_off() { fail("the PNM data is cut off"); }

/// Reads the parts of a file that are text: the header, and the samples of P1 to P3.
class Scanner {
 public:
  explicit Scanner(std::span<const std::uint8_t> bytes) : unread_(bytes) {}

  std::span<const std::uint8_t> unread() const { return unread_; }

  /// A decimal number, together with the one white space byte or comment that ends it.
  std::int64_t number() {
    constexpr std::int64_t kCeiling = 1'000'000'000;  // Past every limit, and far from overflow.
    std::int64_t value = 0;
    for (int c = next_visible(); !is_space(c) && c != kEnd; c = next()) {
      if (c < '0' || c > '9') fail("the PNM data is damaged (a number was expected)");
      value = std::min(value * 10 + (c - '0'), kCeiling);
    }
    return value;
  }

  /// A sample of P1, which needs no space after it.
  int bit() {
    const int c = next_visible();
    if (c != '0' && c != '1') fail("the PNM data is damaged (0 or 1 was expected)");
    return c - '0';
  }

 private:
  static constexpr int kEnd = -1;

  static bool is_space(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

  int next_byte() {
    if (unread_.empty()) return kEnd;
    const int c = unread_.front();
    unread_ = unread_.subspan(1);
    return c;
  }

  /// A comment reads as the line end that closes it.
  int next() {
    int c = next_byte();
    if (c != '#') return c;
    while (c != '\n' && c != '\r' && c != kEnd) c = next_byte();
    return c;
  }

  int next_visible() {
    int c = next();
    while (is_space(c)) c = next();
    if (c == kEnd) fail_cut_off();
    return c;
  }

  std::span<const std::uint8_t> unread_;
};

struct Header {
  bool text = false;    ///< P1 to P3.
  bool bitmap = false;  ///< P1 and P4, in which 1 is black.
  int channels = 1;
  std::int64_t width = 0;
  std::int64_t height = 0;
  std::int64_t maxval = 1;

  bool wide() const { return maxval > 255; }

  /// Exact for binary files, and a lower bound for text.
  std::int64_t row_bytes() const {
    if (text) return width * channels;
    return bitmap ? (width + 7) / 8 : width * channels * (wide() ? 2 : 1);
  }
};

Header read_header(int kind, Scanner& scanner) {
  Header header{.text = kind <= 3, .bitmap = kind % 3 == 1, .channels = kind % 3 == 0 ? kRgb : 1};
  header.width = scanner.number();
  header.height = scanner.number();
  check_image_size(header.width, header.height);
  if (!header.bitmap) header.maxval = scanner.number();
  if (header.maxval < 1 || header.maxval > kMaxMaxval) {
    fail("the PNM data is damaged (maxval is {}, not from 1 to {})", header.maxval, kMaxMaxval);
  }
  return header;
}

/// The 8-bit level of each sample value.
std::vector<std::uint8_t> levels_for(const Header& header) {
  if (header.bitmap) return {255, 0};
  std::vector<std::uint8_t> levels(header.maxval + 1);
  for (std::int64_t value = 0; value <= header.maxval; ++value) {
    levels[value] = static_cast<std::uint8_t>((value * 255 + header.maxval / 2) / header.maxval);
  }
  return levels;
}

/// Calls `sample(y, i)` for the i-th sample of each row, in file order. Values above maxval count as maxval.
template <typename Sample>
Image read_samples(const Header& header, const Sample& sample) {
  const std::vector<std::uint8_t> levels = levels_for(header);
  Image image(header.width, header.height);
  for (int y = 0; y < image.height(); ++y) {
    std::uint8_t* row = image.row(y);
    for (std::int64_t i = 0; i < header.width * header.channels; ++i) {
      const std::uint8_t level = levels[std::min<std::int64_t>(sample(y, i), header.maxval)];
      if (header.channels == kRgb) {
        row[i] = level;
      } else {
        std::fill_n(row + i * kRgb, kRgb, level);
      }
    }
  }
  return image;
}

}  // namespace

StoredPicture decode_pnm(std::span<const std::uint8_t> bytes) {
  Scanner scanner(bytes.subspan(2));
  const Header header = read_header(bytes[1] - '0', scanner);
  const std::int64_t row_bytes = header.row_bytes();
  if (std::ssize(scanner.unread()) < row_bytes * header.height) fail_cut_off();

  if (header.text) {
    return {read_samples(
        header, [&](int, std::int64_t) { return header.bitmap ? scanner.bit() : scanner.number(); })};
  }
  const std::uint8_t* raster = scanner.unread().data();
  return {read_samples(header, [&](int y, std::int64_t i) -> int {
    const std::uint8_t* row = raster + y * row_bytes;
    if (header.bitmap) return (row[i / 8] >> (7 - i % 8)) & 1;
    return header.wide() ? row[2 * i] << 8 | row[2 * i + 1] : row[i];
  })};
}

}  // namespace mien::media
