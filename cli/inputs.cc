#include "inputs.h"

#include <algorithm>
#include <cstdio>
#include <memory>
#include <set>

#include "fail.h"
#include "file_kinds.h"
#include "paths.h"

namespace mien::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::uint8_t> read_to_end(std::FILE* stream) {
  constexpr std::size_t kMaxBytes = std::size_t{1} << 30;
  constexpr std::size_t kStep = 1 << 16;
  std::vector<std::uint8_t> bytes;
  std::size_t size = 0;
  while (size == bytes.size()) {
    if (size >= kMaxBytes) fail("the file is larger than the limit of {} MiB", kMaxBytes >> 20);
    bytes.resize(size + kStep);
    size += std::fread(&bytes[size], 1, kStep, stream);
  }
  if (std::ferror(stream) != 0) fail("the file cannot be read ({})", last_cause());
  bytes.resize(size);
  return bytes;
}

std::vector<std::uint8_t> read_pipe(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!pipe) fail("the file cannot be opened ({})", last_cause());
  return read_to_end(pipe.get());
}

}  // namespace

/// A depth-first walk below one folder, which enters no folder twice.
class Inputs::Search {
 public:
  Search(Inputs& inputs, const fs::path& root) : inputs_(inputs), real_root_(real_path(root)) {}

  void enter(const fs::path& folder) {
    std::error_code error;
    std::vector<fs::directory_entry> entries;
    for (fs::directory_iterator next(folder, error), end; !error && next != end; next.increment(error)) {
      if (!is_clutter(next->path().filename().native())) entries.push_back(*next);
    }
    if (error) inputs_.add_problem(folder, fmt::format("the folder cannot be read ({})", error.message()));
    std::ranges::sort(entries, {},
                      [](const auto& entry) -> const std::string& { return entry.path().native(); });
    for (const fs::directory_entry& entry : entries) visit(entry);
  }

 private:
  void visit(const fs::directory_entry& entry) {
    const fs::path& path = entry.path();
    std::error_code error;
    std::error_code ignored;
    if (entry.is_regular_file(error)) {
      if (is_picture(path)) inputs_.pictures_.push_back(Picture::from_file(path));
    } else if (entry.is_directory(ignored)) {
      if (is_new(entry) && !fs::exists(path / kDrawnMarker, ignored)) enter(path);
    } else if (error && has_picture_extension(path)) {
      const char* fault = entry.is_symlink(ignored) ? "the link is broken" : "the file cannot be opened";
      inputs_.add_problem(path, fmt::format("{} ({})", fault, error.message()));
    }
  }

  /// A link is not followed up to the root, nor to a folder that the walk reaches under its own name.
  bool is_new(const fs::directory_entry& folder) {
    const fs::path real = real_path(folder.path());
    std::error_code ignored;
    if (folder.is_symlink(ignored) && (is_within(real_root_, real) || is_reached_directly(real)))
      return false;
    return entered_.insert(real).second;
  }

  bool is_reached_directly(const fs::path& real) const {
    return is_within(real, real_root_) &&
           std::ranges::none_of(real.lexically_relative(real_root_),
                                [](const fs::path& part) { return is_clutter(part.native()); });
  }

  Inputs& inputs_;
  fs::path real_root_;
  std::set<std::string> entered_;
};

Inputs::Inputs(std::span<const std::string> arguments) {
  for (const std::string& argument : arguments) add(argument);
}

bool Inputs::add(const std::string& argument) {
  std::error_code ignored;
  const fs::file_status status = fs::status(argument, ignored);
  if (argument == kStandardInput || fs::is_fifo(status)) {
    add_stream(argument);
    return false;
  }
  if (argument.empty()) {
    add_problem(argument, "the file name is empty");
    return false;
  }
  if (!fs::is_directory(status)) {
    pictures_.push_back(Picture::from_file(argument));
    return false;
  }
  const std::size_t known = pictures_.size() + problems_.size();
  folders_.emplace_back(argument);
  Search(*this, argument).enter(argument);
  if (pictures_.size() + problems_.size() == known) add_problem(argument, "the folder holds no pictures");
  return true;
}

void Inputs::add_problem(std::string file, std::string cause) {
  problems_.push_back({pictures_.size(), std::move(file), std::move(cause)});
}

/// A stream can be read only once, and drawing needs the picture again.
void Inputs::add_stream(const std::string& name) {
  try {
    if (name != kStandardInput) return pictures_.push_back(Picture::from_bytes(read_pipe(name), name));
    if (!standard_input_) standard_input_ = Picture::from_bytes(read_to_end(stdin), name);
    pictures_.push_back(*standard_input_);
  } catch (const Error& error) {
    add_problem(name, error.what());
  }
}

}  // namespace mien::cli
