// Each file is followed by its checksum and size, so nothing is read twice or held. ZIP64 appears only where
// an offset or the count needs it.

#include "http/zip.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <ctime>
#include <memory>
#include <set>

#include "base/text.h"

namespace mien::server {
namespace {

constexpr std::uint64_t kMax32 = 0xFFFF'FFFF;
constexpr std::uint64_t kMax16 = 0xFFFF;

/// Numbers with their sizes in bytes, least significant byte first.
std::string packed(std::initializer_list<std::pair<std::uint64_t, int>> fields) {
  std::string bytes;
  for (const auto& [value, size] : fields) {
    for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
  }
  return bytes;
}

std::uint64_t dos_time(std::time_t time) {
  std::tm parts{};
  localtime_r(&time, &parts);
  const std::uint64_t date =
      std::clamp(parts.tm_year - 80, 0, 127) << 9 | (parts.tm_mon + 1) << 5 | parts.tm_mday;
  return date << 16U | (parts.tm_hour << 11 | parts.tm_min << 5 | parts.tm_sec / 2);
}

class ZipWriter {
 public:
  explicit ZipWriter(std::vector<std::filesystem::path> files) : files_(std::move(files)) {}

  std::optional<std::string> next() {
    if (is_finished_) return std::nullopt;
    std::string piece = file_.number() >= 0 ? copy_block() : "";
    while (piece.empty() && next_file_ < files_.size()) piece = open_file(files_[next_file_++]);
    if (piece.empty() && !left_out_.empty()) piece = list_left_out();
    if (piece.empty()) piece = finish();
    offset_ += piece.size();
    return piece;
  }

 private:
  struct Entry {
    std::string name;
    std::uint64_t time = 0;
    std::uint64_t offset = 0;
    std::uint64_t checksum = 0;
    std::uint64_t size = 0;
  };

  static constexpr std::uint64_t kFlags = 0x0808;  // Sizes follow the data, and names are UTF-8.
  static constexpr std::uint64_t kVersion = 20;
  static constexpr std::uint64_t kZip64Version = 45;

  std::string open_file(const std::filesystem::path& path) {
    struct stat status {};
    const int number = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    UniqueFd file = number >= 0 ? UniqueFd(number) : UniqueFd();
    if (fstat(number, &status) != 0 || !S_ISREG(status.st_mode) ||
        std::cmp_greater_equal(status.st_size, kMax32)) {
      left_out_ += path.native() + '\n';
      return {};
    }
    file_ = std::move(file);
    return begin_entry(path, status.st_mtime);
  }

  std::string begin_entry(const std::filesystem::path& path, std::time_t time) {
    std::string name = path.filename();
    for (int number = 2; !names_.insert(lower_case(name)).second; ++number)
      name = fmt::format("{}-{}{}", path.stem().native(), number, path.extension().native());
    std::ranges::replace(name, '\\', '_');  // On Windows it would make a folder.
    entry_ = {name, dos_time(time), offset_};
    return packed({{0x04034B50, 4},
                   {kVersion, 2},
                   {kFlags, 2},
                   {0, 2},
                   {entry_.time, 4},
                   {0, 8},
                   {0, 4},
                   {name.size(), 2},
                   {0, 2}}) +
           name;
  }

  std::string copy_block() {
    constexpr std::size_t kBlock = 256 << 10;
    std::vector<std::uint8_t> block(std::min<std::uint64_t>(kBlock, kMax32 - 1 - entry_.size));
    block.resize(file_.read_some(block));
    if (!block.empty()) return counted(as_text(block));
    file_ = {};
    return end_entry();
  }

  std::string counted(std::string_view bytes) {
    entry_.checksum = crc32(entry_.checksum, bytes_of(bytes).data(), bytes.size());
    entry_.size += bytes.size();
    return std::string(bytes);
  }

  std::string end_entry() {
    constexpr std::uint64_t kUnix = 3U << 8U;
    constexpr std::uint64_t kMode = std::uint64_t{S_IFREG | 0644} << 16U;
    const auto& [name, time, offset, checksum, size] = entry_;
    const std::string sizes = packed({{checksum, 4}, {size, 4}, {size, 4}});
    const std::string extra = offset >= kMax32 ? packed({{1, 2}, {8, 2}, {offset, 8}}) : "";
    directory_ +=
        packed({{0x02014B50, 4},
                {kUnix | kZip64Version, 2},
                {extra.empty() ? kVersion : kZip64Version, 2},
                {kFlags, 2},
                {0, 2},
                {time, 4}}) +
        sizes +
        packed({{name.size(), 2}, {extra.size(), 2}, {0, 6}, {kMode, 4}, {std::min(offset, kMax32), 4}}) +
        name + extra;
    return packed({{0x08074B50, 4}}) + sizes;
  }

  std::string list_left_out() {
    std::string piece = begin_entry("left-out.txt", std::time(nullptr));
    piece += counted("These files are missing, or have 4 GiB or more:\n" + std::exchange(left_out_, {}));
    return piece + end_entry();
  }

  std::string finish() {
    is_finished_ = true;
    const std::uint64_t count = names_.size();
    const std::uint64_t size = directory_.size();
    if (count >= kMax16 || offset_ >= kMax32) {
      directory_ += packed({{0x06064B50, 4},
                            {44, 8},
                            {kZip64Version, 2},
                            {kZip64Version, 2},
                            {0, 8},
                            {count, 8},
                            {count, 8},
                            {size, 8},
                            {offset_, 8},
                            {0x07064B50, 4},
                            {0, 4},
                            {offset_ + size, 8},
                            {1, 4}});
    }
    return directory_ + packed({{0x06054B50, 4},
                                {0, 4},
                                {std::min(count, kMax16), 2},
                                {std::min(count, kMax16), 2},
                                {size, 4},
                                {std::min(offset_, kMax32), 4},
                                {0, 2}});
  }

  std::vector<std::filesystem::path> files_;
  std::size_t next_file_ = 0;
  UniqueFd file_;
  Entry entry_;
  std::uint64_t offset_ = 0;
  std::set<std::string> names_;
  std::string directory_;
  std::string left_out_;
  bool is_finished_ = false;
};

}  // namespace

Stream zip_stream(std::vector<std::filesystem::path> files) {
  return [writer = std::make_shared<ZipWriter>(std::move(files))] { return writer->next(); };
}

}  // namespace mien::server
