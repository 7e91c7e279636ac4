#include "mien/training.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/file.h"
#include "base/sha256.h"
#include "describe/training.h"
#include "engine/detectors.h"
#include "engine/model_files.h"
#include "engine/picture_writer.h"
#include "engine/pipeline.h"
#include "gallery/store.h"

namespace mien {
namespace {

using engine::Item;

/// The covariance matrix grows with the square of this, and its solving with the cube.
constexpr std::size_t kMaxPortraits = 10'000;

/// Finds out before the work that its result could not be kept.
void check_writable(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!path.has_filename() || std::filesystem::is_directory(path, ignored))
    fail("{}: this is a folder, not a file", path.string());
  if (path.has_parent_path() && !std::filesystem::is_directory(path.parent_path(), ignored))
    fail("{}: there is no such folder", path.parent_path().string());
}

void check_request(std::span<const Portrait> portraits, const std::filesystem::path& model,
                   const TrainingOptions& training) {
  if (training.components < 1)
    fail("the number of components is {}; it must be positive", training.components);
  if (training.method != TrainingMethod::kEigenfaces && !training.picture.empty())
    fail("only eigenfaces can be drawn as a picture");
  if (portraits.size() > kMaxPortraits)
    fail("there are {} pictures; training takes at most {}", portraits.size(), kMaxPortraits);
  check_writable(model);
  if (training.picture.empty()) return;
  check_writable(training.picture);
  if (training.picture.lexically_normal() == model.lexically_normal())
    fail("{} cannot be both the model and its picture", model.string());
}

/// Of the covariance matrices and their eigenvectors, halved for the time that a GPU's libraries take to
/// load.
double guess_core_seconds(const describe::Examples& examples) {
  constexpr double kSecondsForAProduct = 2e-11;
  const double n = examples.count();
  return kSecondsForAProduct * n * n * (examples.layout.features() + 5 * n * examples.layout.parts) / 2;
}

/// Takes portraits through the pipeline, and keeps the features of their faces.
class Collector {
 public:
  Collector(std::span<const Portrait> portraits, TrainingMethod method, engine::Pipeline& pipeline)
      : portraits_(portraits),
        method_(method),
        pipeline_(pipeline),
        whole_(pipeline.detector() == engine::kNoDetector),
        faces_(portraits.size()) {
    frame_ = describe::eye_frame();
    if (whole_) frame_.eyes.reset();
    if (whole_ && method == TrainingMethod::kEigenfaces) frame_ = describe::picture_frame(commonest_size());
    examples_.layout = layout_of(method, frame_);
  }

  const describe::Frame& frame() const { return frame_; }

  describe::Examples collect(const PhotoSink& sink) {
    examples_.features.reserve(portraits_.size() * examples_.layout.features());
    const auto measure_all = [&](engine::Backend& /*backend*/, compute::Workspace& workspace,
                                 std::span<Item> items) {
      for (Item& item : items) attempt(item, [&] { measure(workspace, item); });
    };
    const auto keep_all = [&](std::span<Item> items) {
      for (Item& item : items) {
        attempt(item, [&] { keep(item.photo); });
        if (sink) sink(std::move(item.photo));
      }
    };
    run(engine::Goal::kExample, measure_all, keep_all);
    if (repeats_ > 0) notice(fmt::format("{} of the pictures repeat others, and count once", repeats_));
    if (!whole_ && 2 * cropped_ > portraits_.size())
      notice("most pictures show no face, or little else. If they are cropped faces, try --detector none");
    return std::move(examples_);
  }

  void notice(const std::string& news) const {
    if (pipeline_.options().notice) pipeline_.options().notice(news);
  }

 private:
  struct Measured {
    std::vector<float> features;
    std::string digest;
  };
  struct Seen {
    int person = 0;
    std::size_t portrait = 0;
  };

  void run(engine::Goal goal, decltype(engine::Job::extend) extend, decltype(engine::Job::deliver) deliver) {
    pipeline_.run({portraits_.size(),
                   [&](std::size_t index) -> const Picture& { return portraits_[index].picture; }, goal,
                   std::move(extend), std::move(deliver)});
  }

  static void attempt(Item& item, const std::function<void()>& work) {
    try {
      if (item.photo.error.empty()) work();
    } catch (const Error& error) {
      item.photo.error = error.what();
    }
  }

  Size commonest_size() {
    std::map<std::pair<int, int>, int> counts;
    run(engine::Goal::kDetect, {}, [&](std::span<Item> items) {
      for (const Item& item : items) {
        if (item.photo.error.empty()) ++counts[{item.photo.width, item.photo.height}];
      }
    });
    if (counts.empty()) return frame_.size;
    // Among equally common sizes the larger wins, so that a stray thumbnail does not blur the rest.
    const auto [width, height] =
        std::ranges::max_element(counts, {}, [](const auto& entry) {
          return std::pair(entry.second, 1. * entry.first.first * entry.first.second);
        })->first;
    if (counts.size() > 1)
      notice(fmt::format("the pictures come in {} sizes; all are stretched to {}x{}", counts.size(), width,
                         height));
    return {width, height};
  }

  /// Runs on any thread.
  void measure(compute::Workspace& workspace, const Item& item) {
    if (item.photo.faces.empty()) return;
    if (item.tied) fail("several faces are equally large and central; crop the picture to one");
    compute::Queue& queue = *workspace.queue;
    const int pixels = frame_.size.width * frame_.size.height;
    const compute::Matrix grey = {workspace.inputs.reserve(queue, sizeof(float) * pixels), 1, pixels};
    const compute::Address room =
        workspace.outputs.reserve(queue, sizeof(float) * examples_.layout.features());
    const compute::WarpJob job = {item.picture, picture_from_frame(item.photo.faces[0], frame_)};
    queue.subspace().sample({&job, 1}, frame_.size, grey.values);
    faces_[item.photo.index] = {
        describe::download(queue, describe::extract_features(queue, method_, grey, room)),
        fmt::format("{}x{} {}", item.photo.width, item.photo.height, sha256(item.image.bytes()))};
  }

  /// Runs in input order.
  void keep(const Photo& photo) {
    constexpr float kCroppedShare = 0.5F;
    const Measured face = std::exchange(faces_[photo.index], {});
    const std::string name = gallery::checked_name(portraits_[photo.index].name);
    const float picture_area = static_cast<float>(photo.width) * static_cast<float>(photo.height);
    if (photo.faces.empty() || area(photo.faces[0].box) > kCroppedShare * picture_area) ++cropped_;
    if (photo.faces.empty()) fail("no face was found");

    const int person = people_.try_emplace(name, static_cast<int>(people_.size())).first->second;
    const auto [first, is_new] = seen_.try_emplace(face.digest, Seen{person, photo.index});
    if (is_new) return examples_.add(face.features, person);
    const Portrait& original = portraits_[first->second.portrait];
    if (first->second.person != person)
      fail("this is the same picture as {}, which is labelled {}", original.picture.name(), original.name);
    ++repeats_;
  }

  std::span<const Portrait> portraits_;
  TrainingMethod method_;
  engine::Pipeline& pipeline_;
  bool whole_;
  describe::Frame frame_;
  std::vector<Measured> faces_;  // Each is held from its measuring to its keeping.
  std::map<std::string, int> people_;
  std::map<std::string, Seen> seen_;
  describe::Examples examples_;
  std::size_t repeats_ = 0;
  std::size_t cropped_ = 0;
};

}  // namespace

TrainingSummary train_embedder(std::span<const Portrait> portraits, const std::filesystem::path& model,
                               const TrainingOptions& training, const EngineOptions& options,
                               const PhotoSink& sink) {
  constexpr int kPeopleForAThreshold = 10;
  check_request(portraits, model, training);
  EngineOptions without_embedder = options;
  without_embedder.embedder.clear();
  engine::Pipeline pipeline(std::move(without_embedder));
  Collector collector(portraits, training.method, pipeline);
  const describe::Examples examples = collector.collect(sink);
  const int people = examples.count_people();
  if (people < 2)
    fail("training needs the faces of at least 2 people, and has {}", people == 0 ? "none" : "only one");
  if (training.method == TrainingMethod::kGabor && people == examples.count())
    collector.notice("nobody has two pictures, so LDA has nothing to learn from, and the model is PCA alone");
  if (people < kPeopleForAThreshold)
    collector.notice(
        fmt::format("with only {} people the threshold is rough, and strangers may get names", people));

  describe::SubspaceModel trained;
  pipeline.train(guess_core_seconds(examples),
                 [&](compute::Queue& queue) { trained = describe::train(queue, examples, training); });
  trained.frame = collector.frame();
  if (engine::is_detector_name(pipeline.detector())) trained.detector = pipeline.detector();
  write_file(model, encode_model(trained));
  if (!training.picture.empty()) write_picture(training.picture, draw_eigenfaces(trained));
  return {people, examples.count(), trained.projection.dimensions(), trained.matching.pair_threshold};
}

}  // namespace mien
