#include "video/source.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "video/ffmpeg_source.h"
#include "video/y4m.h"

namespace mien::video {
namespace {

class Y4mSource final : public Source {
 public:
  Y4mSource(std::unique_ptr<InterruptibleReader> reader, std::uintmax_t bytes)
      : input_(std::move(reader)), reader_(*input_) {
    info_ = reader_.info();
    info_.frames = static_cast<std::int64_t>(bytes / info_.format.bytes());
  }

  bool read(Frame& frame) override { return reader_.read(frame); }
  void interrupt() override { input_->interrupt(); }

 private:
  std::unique_ptr<InterruptibleReader> input_;
  Y4mReader reader_;
};

class PictureSource final : public Source {
 public:
  PictureSource(std::size_t count, std::function<Image(std::size_t)> picture, std::int64_t next)
      : picture_(std::move(picture)), next_(next) {
    if (count == 0) fail("there are no frames");
    Frame first;
    make_frame(picture_(0), first);
    info_.format = first.format;
    info_.from_rgb = true;
    info_.frames = static_cast<std::int64_t>(count);
  }

  bool read(Frame& frame) override {
    if (next_ == info_.frames) return false;
    make_frame(picture_(next_), frame);
    const Size size = frame.format.size;
    const Size first = info_.format.size;
    if (size != first)
      fail("frame {} is {}x{}, and the first is {}x{}", next_, size.width, size.height, first.width,
           first.height);
    frame.index = next_++;
    frame.time = static_cast<double>(frame.index) / info_.rate.value();
    return true;
  }

 private:
  std::function<Image(std::size_t)> picture_;
  std::int64_t next_;
};

}  // namespace

bool is_live(const std::string& name) {
  std::error_code ignored;
  if (std::filesystem::is_character_file(name, ignored))
    return std::filesystem::canonical(name, ignored).string().starts_with("/dev/video");
  return !std::filesystem::exists(name, ignored) && name.find("://") != std::string::npos;
}

std::unique_ptr<Source> open_source(const std::string& name) {
  if (is_live(name)) return open_live(name);
  std::error_code ignored;
  if (name != "-" && !std::filesystem::exists(name, ignored)) fail(kNotFound, "there is no such file");
  if (name != "-" && std::filesystem::is_directory(name, ignored)) fail("this is a folder, not a file");
  auto reader = std::make_unique<InterruptibleReader>(with_context("it cannot be opened", [&] {
    return UniqueFd(name == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : open(name.c_str(), O_RDONLY | O_CLOEXEC));
  }));
  if (reader->at_end()) fail("it is empty");
  const bool is_file = name != "-" && std::filesystem::is_regular_file(name, ignored);
  if (reader->starts_with(kY4mMagic))
    return std::make_unique<Y4mSource>(std::move(reader),
                                       is_file ? std::filesystem::file_size(name, ignored) : 0);
  return is_file ? open_file(name) : open_pipe(std::move(reader));
}

std::unique_ptr<Source> open_pictures(std::size_t count, std::function<Image(std::size_t)> picture,
                                      std::int64_t first) {
  return std::make_unique<PictureSource>(count, std::move(picture), first);
}

}  // namespace mien::video
