#include "service/service.h"

#include <algorithm>

#include "base/error.h"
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
  open_handles(collection.engine_options());
  has_started_ = true;
  look_for_changes();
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
  return handles_;
}

void Service::look_for_changes() {
  // File times are coarse, so a change counts as seen only once no other could get the same time.
  constexpr std::chrono::milliseconds kCoarseness{20};
  std::error_code ignored;
  const fs::file_time_type time = fs::last_write_time(path_, ignored);
  if (time == changed_at_) return;
  if (std::chrono::abs(fs::file_time_type::clock::now() - time) > kCoarseness) changed_at_ = time;
  try {
    // `mien reembed` may have moved the gallery to other models.
    const EngineOptions own = Collection::open(path_, options_).engine_options();
    const EngineOptions used = handles()->options;
    if (own.preset != used.preset || own.embedder != used.embedder) open_handles(own);
  } catch (const Error& error) {
    log_.error(error.what());
  }
  events_.publish("gallery", Value::object({{"revision", Value::integer(++revision_)}}));
}

Enrollment Service::enroll(const Portrait& portrait) {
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
