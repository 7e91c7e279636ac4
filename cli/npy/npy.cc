#include "npy/npy.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <fstream>

#include "fail.h"
#include "npy/npy_header.h"

namespace mien::cli {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little,
              "numbers are read and written as they lie in memory");

constexpr std::string_view kMagic = "\x93NUMPY";

/// Reads a file, and checks each length against the bytes that remain before it allocates memory.
class Source {
 public:
  explicit Source(const fs::path& path) {
    std::error_code error;
    left_ = fs::file_size(path, error);
    if (error == std::errc::no_such_file_or_directory) fail("there is no such file");
    if (error == std::errc::not_supported) fail("this is not a regular file");
    if (error) fail("the file cannot be opened ({})", error.message());
    file_.open(path, std::ios::binary);
    if (!file_) fail("the file cannot be opened ({})", errno_message());
  }

  std::size_t left() const { return left_; }

  template <typename Element>
  std::vector<Element> read(std::size_t count) {
    if (count > left_ / sizeof(Element)) fail("the file is cut short");
    std::vector<Element> elements(count);
    left_ -= count * sizeof(Element);
    file_.read(reinterpret_cast<char*>(elements.data()),
               static_cast<std::streamsize>(count * sizeof(Element)));
    if (!file_) fail("the file cannot be read ({})", errno_message());
    return elements;
  }

 private:
  std::ifstream file_;
  std::size_t left_ = 0;
};

struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const int exponent = bits >> 10 & 0x1F;
    const int fraction = bits & 0x3FF;
    const float sign = bits >> 15 != 0 ? -1 : 1;
    if (exponent == 0x1F) return fraction == 0 ? sign * INFINITY : NAN;
    const int significand = exponent == 0 ? fraction : fraction + 0x400;
    return sign * std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - 25);
  }
};

template <typename Stored>
std::vector<float> read_values(Source& source, std::size_t count, bool big_endian) {
  if constexpr (std::is_same_v<Stored, float>) {
    if (!big_endian) return source.read<float>(count);
  }
  auto stored = source.read<std::array<char, sizeof(Stored)>>(count);
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (big_endian) std::ranges::reverse(stored[i]);
    values[i] = static_cast<float>(std::bit_cast<Stored>(stored[i]));
  }
  return values;
}

struct ElementType {
  std::string_view code;
  std::size_t bytes = 0;
  std::vector<float> (*read)(Source&, std::size_t, bool) = nullptr;
};

template <typename Stored>
constexpr ElementType element_type(std::string_view code) {
  return {code, sizeof(Stored), read_values<Stored>};
}

const ElementType& find_type(std::string_view type) {
  static constexpr std::array kTypes = {
      element_type<Half>("f2"),          element_type<float>("f4"),        element_type<double>("f8"),
      element_type<std::int8_t>("i1"),   element_type<std::int16_t>("i2"), element_type<std::int32_t>("i4"),
      element_type<std::int64_t>("i8"),  element_type<std::uint8_t>("u1"), element_type<std::uint16_t>("u2"),
      element_type<std::uint32_t>("u4"), element_type<std::uint64_t>("u8")};
  const auto* found =
      std::ranges::find(kTypes, type.substr(type.find_first_of("<>|=") == 0 ? 1 : 0), &ElementType::code);
  if (found == kTypes.end())
    fail("the array's type is '{}'; it must be float16, float32, float64 or an integer type", type);
  return *found;
}

NpyHeader read_header(Source& source) {
  constexpr std::size_t kMaxHeaderBytes = 1 << 20;
  if (source.left() == 0) fail("the file is empty");
  if (source.left() < kMagic.size() || !std::ranges::equal(source.read<char>(kMagic.size()), kMagic)) {
    fail("this is not a .npy file; write one with numpy.save");
  }
  const int version = source.read<std::uint8_t>(2)[0];
  if (version < 1 || version > 3) fail("the .npy version is {}; only 1 to 3 are supported", version);
  const std::size_t length =
      version == 1 ? source.read<std::uint16_t>(1)[0] : source.read<std::uint32_t>(1)[0];
  if (length > kMaxHeaderBytes) fail("the .npy header is damaged");
  const std::vector<char> text = source.read<char>(length);
  return parse_npy_header({text.data(), text.size()});
}

std::vector<float> row_major_from_column_major(std::span<const float> values,
                                               std::span<const std::int64_t> shape) {
  std::vector<float> rows(values.size());
  for (std::size_t from = 0; from < values.size(); ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::size_t length : shape) {
      to = to * length + rest % length;
      rest /= length;
    }
    rows[to] = values[from];
  }
  return rows;
}

Tensor read_tensor(Source source) {
  NpyHeader header = read_header(source);
  const ElementType& type = find_type(header.type);
  auto bytes = static_cast<double>(type.bytes);  // A double cannot overflow into a size that seems right.
  for (const std::int64_t length : header.shape) bytes *= static_cast<double>(length);
  if (bytes != static_cast<double>(source.left())) {
    fail("the shape ({}) needs {:.0f} bytes, but the file holds {}", fmt::join(header.shape, ", "), bytes,
         source.left());
  }
  if (bytes == 0) fail("the array is empty");
  std::vector<float> values = type.read(source, source.left() / type.bytes, header.type.starts_with('>'));
  if (header.fortran_order) values = row_major_from_column_major(values, header.shape);
  return {.shape = std::move(header.shape), .values = std::move(values)};
}

/// Everything before the values, in version 1.0.
std::string preamble_of(const Tensor& tensor) {
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kFixedBytes = kMagic.size() + 4;
  std::string header = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{})}}",
                                   fmt::join(tensor.shape, ", "), tensor.shape.size() == 1 ? "," : "");
  header.append(kAlignment - (kFixedBytes + header.size()) % kAlignment, ' ').back() = '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(header.size()),
                                          static_cast<char>(header.size() >> 8)};
  return fmt::format("{}{}{}", kMagic, version_and_length, header);
}

}  // namespace

Tensor read_npy(const fs::path& path) {
  try {
    return read_tensor(Source(path));
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

void write_npy(const fs::path& path, const Tensor& tensor) {
  std::ofstream file(path, std::ios::binary);
  file << preamble_of(tensor);
  file.write(reinterpret_cast<const char*>(tensor.values.data()),
             static_cast<std::streamsize>(tensor.values.size() * sizeof(float)));
  file.close();
  if (!file) fail("{}: the file cannot be written ({})", path.string(), errno_message());
}

}  // namespace mien::cli
