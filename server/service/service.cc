#include "service/service.h"

#include <algorithm>

#include "base/error.h"
#include "base/file.h"
#include "base/unicode.h"
#include "mien/system.h"

namespace mien::server {
namespace {

namespace fs = std::filesystem;

/// `auto` takes a GPU only for a job that repays its start. A server has time for that.
DeviceOptions device_for_serving(DeviceOptions options) {
  options.long_running = true;
  if (options.device != "auto") return options;
  const std::vector<DeviceInfo> devices = list_devices();
  const auto gpu = std::ranges::find_if(
      devices, [](const DeviceInfo& device) { return device.available && device.name.starts_with("cuda"); });
  options.device = gpu != devices.end() ? gpu->name : "cpu";
  return options;
}

/// Prepares the networks, so that the first request does not wait for them.
void warm_up(const Handles& handles) {
  constexpr int kSide = 112;
  const std::vector<std::uint8_t> grey(std::size_t{3} * kSide * kSide, 128);
  handles.gallery.identify(Picture::from_pixels({grey.data(), kSide, kSide}));
}

}  // namespace

Service::Service(const cli::Options& options, Log& log)
    : log_(log),
      path_(options.operands[0]),
      options_(options.engine),
      indexer_({options.operands.begin() + 1, options.operands.end()}, options.indexing, events_, log) {
  // In a gallery that is in use, such a folder is more likely a drive that comes late than a typing error.
  for (const std::string& folder : std::span(options.operands).subspan(1)) {
    if (inode_of(folder) == 0 && inode_of(path_) == 0) fail(kNotFound, "{}: there is no such folder", folder);
  }
  options_.compute = device_for_serving(options_.compute);
  uses_a_gpu_ = options_.compute.device.starts_with("cuda");
  options_.session = Session(options_.compute);
  // What the library has to say of a request concerns its client, and may name someone.
  options_.notice = [this](const std::string& news) {
    if (!has_started_) log_.notice(news);
  };
}

void Service::start() {
  Collection collection = Collection::open_or_create(path_, options_);
  collection.create(Preset::kAccurate);
  inode_ = inode_of(path_);
  open_handles(collection.engine_options());
  has_started_ = true;
  options_.preset.reset();  // From now on it is the gallery's own, also if that changes.
  look_for_changes();
  watcher_ = std::jthread([this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(50)))
      look_for_changes();
  });
}

void Service::stop() {
  watcher_ = {};
  indexer_.stop();
}

void Service::open_handles(const EngineOptions& options) {
  auto opened = std::make_shared<Handles>(
      Handles{options, Collection::open(path_, options), Gallery::open(path_, options), Engine(options)});
  warm_up(*opened);
  indexer_.work_on(path_, options);
  const std::lock_guard lock(mutex_);
  handles_ = std::move(opened);
}

std::shared_ptr<Handles> Service::handles() {
  const std::lock_guard lock(mutex_);
  if (!handles_) refuse(503, "{}", fault_);
  return handles_;
}

void Service::look_for_changes() {
  // File times are coarse, so a change counts as seen only once no other could get the same time.
  constexpr std::chrono::milliseconds kCoarseness{20};
  std::error_code ignored;
  const fs::file_time_type time = fs::last_write_time(path_, ignored);
  const std::uint64_t inode = inode_of(path_);
  if (time == changed_at_ && inode == inode_) return;
  if (inode == 0 || std::chrono::abs(fs::file_time_type::clock::now() - time) > kCoarseness)
    changed_at_ = time;
  try {
    follow_gallery(inode);
  } catch (const std::exception& error) {
    indexer_.stop();
    const std::lock_guard lock(mutex_);
    if (handles_) log_.error(error.what());
    handles_.reset();
    fault_ = error.what();
    changed_at_ = {};  // So that it is tried again.
    return;
  }
  events_.publish("gallery", Value::object({{"revision", Value::integer(++revision_)}}));
}

/// A backup may have replaced the file, or `mien reembed` have moved it to other models.
void Service::follow_gallery(std::uint64_t inode) {
  const bool is_same_file = std::exchange(inode_, inode) == inode;
  const EngineOptions own = Collection::open(path_, options_).engine_options();
  // Only this thread changes `handles_`.
  if (!handles_ || !is_same_file || own.preset != handles_->options.preset ||
      own.embedder != handles_->options.embedder)
    open_handles(own);
}

Enrollment Service::enroll(const Portrait& portrait) {
  if (!is_utf8(portrait.name)) fail("the name is not UTF-8");  // JSON could never name it again.
  Enrollment enrollment = handles()->gallery.enroll(portrait);
  if (enrollment.added) indexer_.ask_for_a_run();
  return enrollment;
}

Photo photo_of(const Picture& picture,
               const std::function<void(std::span<const Picture>, const PhotoSink&)>& call) {
  Photo result;
  call({&picture, 1}, [&](Photo photo) { result = std::move(photo); });
  if (!result.error.empty()) fail(result.error_kind, "{}: {}", picture.name(), result.error);
  return result;
}

}  // namespace mien::server
