// Each camera has a thread that keeps its newest frame. The caller's thread searches, as one batch, the
// frames that are worth it, and tells each camera's Visits what it found.

#include "mien/watch.h"

#include <algorithm>
#include <cmath>
#include <list>

#include "api/watch/camera_searcher.h"
#include "api/watch/motion.h"
#include "api/watch/snapshot_folder.h"
#include "base/error.h"
#include "base/file.h"
#include "base/stop.h"
#include "mien/stop.h"
#include "video/camera.h"

namespace mien::engine {
namespace {

using EventSink = std::function<void(const WatchEvent&)>;
using FeedState = CameraFeed::State;

void check_cameras(std::span<const Camera> cameras) {
  constexpr std::size_t kMostCameras = 64;
  constexpr std::size_t kLongestName = 64;
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
  if (cameras.empty() || cameras.size() > kMostCameras)
    fail("there are {} cameras; there can be 1 to {}", cameras.size(), kMostCameras);
  // No message quotes an address or a bad name: a mistyped address hides its password from every rule.
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    const auto& [name, address] = cameras[i];
    if (name.empty() || name.size() > kLongestName || name.find_first_not_of(kLetters) != std::string::npos)
      fail("the name of camera {} must have 1 to {} ASCII letters, digits, - and _", i + 1, kLongestName);
    if (std::ranges::count(cameras, name, &Camera::name) > 1) fail("two cameras are named {}", name);
    std::error_code ignored;
    if (video::is_recording(address) && !std::filesystem::is_regular_file(address, ignored))
      fail(kNotFound, "{}: the camera is no file, no device, and no address such as rtsp://host/stream",
           name);
  }
}

void check_watching(const WatchOptions& watching, const EngineOptions& options) {
  if (!(watching.absence > 0)) fail("the absence is {} s; it must be positive", watching.absence);
  if (!(watching.keep_days > 0))
    fail("snapshots are kept for {} days; that must be positive", watching.keep_days);
  if (options.min_face < 0) fail("the smallest face is {} pixels; it cannot be negative", options.min_face);
}

/// The searcher applies the smallest face itself, since the detector sees frames shrunk.
EngineOptions for_any_face(EngineOptions options) {
  options.min_face = 0;
  return options;
}

struct WatchedCamera {
  WatchedCamera(const Camera& camera, Doorbell& doorbell, Visits own)
      : name(camera.name), visits(std::move(own)), feed(camera.address, doorbell) {}

  /// Takes the newest frame, and returns whether to search it.
  bool has_frame_to_search() {
    // A little under the time of one and two frames at 10 a second, since frames come unevenly.
    constexpr double kSecondsWhileDeciding = 0.06;
    constexpr double kSecondsWithMotion = 0.16;
    constexpr double kSecondsWithPeople = 1;
    constexpr double kSecondsWithNobody = 5;
    if (!feed.take_frame(input)) return false;
    const double waited = input.frame.time - last_searched;
    const bool is_deciding = visits.is_deciding(input.frame.time);
    if (waited < (is_deciding ? kSecondsWhileDeciding : kSecondsWithMotion)) return false;
    const MotionGrid grid(input.frame);
    if (!is_deciding && waited < (visits.empty() ? kSecondsWithNobody : kSecondsWithPeople) &&
        !grid.differs_from(last_grid))
      return false;
    last_searched = input.frame.time;
    last_grid = grid;
    return true;
  }

  std::string name;
  Visits visits;
  CameraFeed::Status status;
  CameraFrame input;
  double last_searched = -INFINITY;
  MotionGrid last_grid;
  CameraFeed feed;
};

class Watcher {
 public:
  Watcher(const std::filesystem::path& gallery, std::span<const Camera> cameras, const EventSink& sink,
          const WatchOptions& watching, const EngineOptions& options)
      : sink_(sink), min_face_(options.min_face), gallery_(gallery, watching, for_any_face(options)) {
    if (!watching.snapshots.empty()) snapshots_.emplace(watching.snapshots, watching.keep_days);
    searcher_.emplace(gallery_, min_face_, snapshots_.has_value());
    for (const Camera& camera : cameras) {
      const auto report = [this, name = camera.name](WatchEvent event, double time, const Image& picture) {
        emit(std::move(event), name, time, &picture);
      };
      cameras_.emplace_back(camera, doorbell_, Visits(watching.absence, last_visit_, report));
    }
  }

  void run(const std::stop_token& stop) {
    constexpr std::chrono::milliseconds kLongestSleep{250};
    const std::stop_callback on_stop(stop, [this] { doorbell_.ring(); });
    const auto has_ended = [](const WatchedCamera& camera) {
      return camera.status.state == FeedState::kEnded;
    };
    while (!stop.stop_requested() && !std::ranges::all_of(cameras_, has_ended)) {
      doorbell_.wait_for(kLongestSleep);
      follow_gallery();
      for (WatchedCamera& camera : cameras_) follow_feed(camera);
      search();
    }
    for (WatchedCamera& camera : cameras_) camera.visits.end("stopped");
    for (const WatchedCamera& camera : cameras_) {
      if (has_ended(camera) && !camera.status.reason.empty())
        fail("{}: the file cannot be played ({})", camera.name, camera.status.reason);
    }
  }

 private:
  void follow_gallery() {
    constexpr double kSecondsBetweenReads = 0.25;
    constexpr double kSecondsBetweenSweeps = 60;
    const double now = steady_seconds();
    if (now < next_read_) return;
    const LiveGallery::Change change = gallery_.refresh();
    next_read_ = steady_seconds() + kSecondsBetweenReads;
    if (change == LiveGallery::Change::kModels) {
      searcher_.emplace(gallery_, min_face_, snapshots_.has_value());
      for (WatchedCamera& camera : cameras_) {
        camera.visits.end("stopped");  // Their embeddings are void.
        camera.last_searched = -INFINITY;
      }
    }
    if (change == LiveGallery::Change::kPeople) {
      for (WatchedCamera& camera : cameras_)
        camera.visits.rename(now, [this](Face& face) { searcher_->rename(face); });
    }
    if (snapshots_ && (change != LiveGallery::Change::kNone || now >= next_sweep_)) {
      snapshots_->sweep(gallery_.people());
      next_sweep_ = now + kSecondsBetweenSweeps;
    }
  }

  void follow_feed(WatchedCamera& camera) {
    constexpr double kSecondsToOutlastALoss = 60;
    for (const CameraFeed::Status& status : camera.feed.take_changes()) {
      camera.status = status;
      if (status.state == FeedState::kConnected) {
        emit({.kind = WatchEvent::Kind::kConnected}, camera.name, status.since);
      } else if (!status.reason.empty()) {
        emit({.kind = WatchEvent::Kind::kLost, .reason = status.reason}, camera.name, status.since);
      }
    }
    if (camera.status.state == FeedState::kEnded) camera.visits.end("stopped");
    if (camera.status.state == FeedState::kLost &&
        steady_seconds() - camera.status.since >= kSecondsToOutlastALoss)
      camera.visits.end("lost");
  }

  void search() {
    std::vector<WatchedCamera*> due;
    std::vector<CameraSearcher::Job> jobs;
    for (WatchedCamera& camera : cameras_) {
      if (camera.status.state != FeedState::kConnected || !camera.has_frame_to_search()) continue;
      due.push_back(&camera);
      jobs.push_back({camera.input, camera.visits});
    }
    if (jobs.empty()) return;
    searcher_->search(jobs, seconds_to_trust());
    const VisitRules rules = gallery_.rules();
    for (std::size_t i = 0; i < jobs.size(); ++i)
      due[i]->visits.add_frame(due[i]->input.frame.time, std::move(jobs[i].sightings), rules);
  }

  /// How long a face that is followed goes without an embedding. All cameras share a budget for those, which
  /// leaves time for new faces.
  double seconds_to_trust() const {
    constexpr double kEmbeddingsInASecond = 6;
    constexpr double kShortest = 0.35;
    constexpr double kLongest = 3;
    double faces = 0;
    for (const WatchedCamera& camera : cameras_) faces += static_cast<double>(camera.visits.faces_in_sight());
    return std::clamp(faces / kEmbeddingsInASecond, kShortest, kLongest);
  }

  /// `time` is by `steady_seconds`.
  void emit(WatchEvent event, const std::string& camera, double time, const Image* picture = nullptr) {
    using Clock = std::chrono::system_clock;
    event.camera = camera;
    event.time =
        Clock::now() - duration_cast<Clock::duration>(std::chrono::duration<double>(steady_seconds() - time));
    try {
      if (snapshots_ && picture != nullptr) snapshots_->attach(event, *picture);
    } catch (const Error& error) {
      gallery_.models()->notice(error.what());  // A full disk should not silence the door.
    }
    sink_(event);
  }

  const EventSink& sink_;
  int min_face_;
  LiveGallery gallery_;
  std::optional<SnapshotFolder> snapshots_;
  std::optional<CameraSearcher> searcher_;
  std::int64_t last_visit_ = 0;
  double next_read_ = 0;
  double next_sweep_ = 0;
  Doorbell doorbell_;
  std::list<WatchedCamera> cameras_;
};

}  // namespace
}  // namespace mien::engine

namespace mien {

void watch(const std::filesystem::path& gallery, std::span<const Camera> cameras,
           const std::function<void(const WatchEvent&)>& sink, const WatchOptions& watching,
           const EngineOptions& options) {
  engine::check_cameras(cameras);
  engine::check_watching(watching, options);
  // They would be deleted as those of forgotten people.
  if (inode_of(gallery) == 0 && engine::has_named_snapshots(watching.snapshots))
    fail(kNotFound,
         "there is no gallery {}, but {} has snapshots of a gallery's people. Name that gallery, or another "
         "folder.",
         gallery.string(), watching.snapshots.string());
  const std::stop_token stop = thread_stop_token();
  const StopScope finishes_each_batch({});
  engine::Watcher(gallery, cameras, sink, watching, options).run(stop);
}

}  // namespace mien
