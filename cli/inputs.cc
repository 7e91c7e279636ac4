#include "inputs.h"

#include <cstdio>
#include <memory>

#include "fail.h"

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
  if (std::ferror(stream) != 0) fail("the file cannot be read ({})", errno_message());
  bytes.resize(size);
  return bytes;
}

std::vector<std::uint8_t> read_pipe(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!pipe) fail("the file cannot be opened ({})", errno_message());
  return read_to_end(pipe.get());
}

}  // namespace

Inputs::Inputs(std::span<const std::string> arguments) {
  for (const std::string& argument : arguments) add(argument);
}

void Inputs::add(const std::string& argument) {
  std::error_code ignored;
  const fs::file_status status = fs::status(argument, ignored);
  if (argument == kStandardInput || fs::is_fifo(status)) return add_stream(argument);
  if (argument.empty()) return add_error(argument, "the file name is empty");
  if (const std::size_t scheme = argument.find("://"); scheme != std::string::npos && !fs::exists(status)) {
    // The rest may hold a password.
    return add_error(argument.substr(0, scheme) + "://...",
                     "this is an address, not a file. Only `mien track` reads streams");
  }
  if (!fs::is_directory(status)) return add_picture(Picture::from_file(argument));

  folders_.emplace_back(argument);
  for (auto& [path, error] : find_pictures(argument)) {
    error.empty() ? add_picture(Picture::from_file(path)) : add_error(std::move(path), std::move(error));
  }
}

void Inputs::add_error(std::string file, std::string cause) {
  errors_.push_back({pictures_.size(), std::move(file), std::move(cause)});
}

/// Reads the stream into memory, because it can be read only once and --draw needs the picture again.
void Inputs::add_stream(const std::string& name) {
  try {
    if (name != kStandardInput) return pictures_.push_back(Picture::from_bytes(read_pipe(name), name));
    if (!standard_input_) standard_input_ = Picture::from_bytes(read_to_end(stdin), name);
    pictures_.push_back(*standard_input_);
  } catch (const Error& error) {
    add_error(name, error.what());
  }
}

}  // namespace mien::cli
