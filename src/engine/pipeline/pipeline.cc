#include "engine/pipeline/pipeline.h"

#include <tbb/parallel_pipeline.h>

#include <algorithm>

#include "base/error.h"
#include "base/stop.h"
#include "classify/pose.h"
#include "detect/selection.h"
#include "engine/pictures/picture_reader.h"
#include "engine/pipeline/image_loader.h"
#include "engine/runtime/detectors.h"
#include "engine/runtime/model_files.h"
#include "mien/stop.h"

namespace mien::engine {
namespace {

EngineOptions completed(EngineOptions options) {
  check_detector_options(options);
  if (options.embedder.empty()) options.embedder = kDefaultEmbedder;
  return options;
}

bool wants_embeddings(Goal goal) { return goal != Goal::kDetect && goal != Goal::kExample; }

/// Of the whole job, judged by a few of its pictures.
double guess_pixels(const Job& job) {
  constexpr std::size_t kSamples = 16;
  const std::size_t samples = std::min(kSamples, job.count);
  double pixels = 0;
  for (std::size_t i = 0; i < samples; ++i)
    pixels += PictureReader::guess_pixels(job.picture(i * job.count / samples));
  return pixels / static_cast<double>(samples) * static_cast<double>(job.count);
}

/// The GPU on which the job could use a picture where it lies.
std::optional<int> gpu_of(const Job& job, const Picture& picture) {
  const Pixels* pixels = PictureReader::pixels(picture);
  return pixels == nullptr || job.reads_images ? std::nullopt : pixels->gpu;
}

void keep_dominant_face(Item& item) {
  std::vector<Face>& faces = item.photo.faces;
  if (faces.empty()) return;
  const detect::Dominance dominance = detect::find_dominant(faces, {item.photo.width, item.photo.height});
  item.tied = dominance.tied;
  faces = {faces[dominance.index]};
}

}  // namespace

/// One job on one device.
class Pipeline::Run {
 public:
  Run(Pipeline& pipeline, const Job& job, Backend& backend, int threads, bool defers_jpegs)
      : pipeline_(pipeline),
        job_(job),
        backend_(backend),
        detector_(pipeline.detector_on(backend)),
        embedder_(pipeline.embeds(job.goal) ? &pipeline.embedder_on(backend) : nullptr),
        classifiers_(pipeline.classifiers_on(backend)),
        limits_(backend.device().batch_limits()),
        decode_mode_(defers_jpegs      ? DecodeMode::kDeferJpegs
                     : job.finish      ? DecodeMode::kKeepFile
                     : job.for_display ? DecodeMode::kForDisplay
                                       : DecodeMode::kPixels),
        threads_(threads),
        threads_in_a_batch_(static_cast<int>(std::max<std::size_t>(threads / job.count, 1))) {}

  void operator()() const {
    using Items = std::vector<Item>*;
    // The shares under way live here, since a pipeline that throws does not destroy its tokens.
    std::vector<std::vector<Item>> ring(4 * threads_);
    std::size_t shares = 0;
    std::size_t next = 0;
    const auto hand_out = [&](tbb::flow_control& control) {
      if (next == job_.count) control.stop();
      // Shares shrink toward the end, so that the threads finish together.
      const std::size_t fair = divide_up<std::size_t>(job_.count - next, 2 * threads_);
      Items items = &ring[shares++ % ring.size()];
      items->resize(std::min<std::size_t>(fair, limits_.batch_pictures));
      for (Item& item : *items) item.photo.index = next++;
      return items;
    };
    const auto work = [&](Items items) {
      const StopScope scope(stop_token_);
      decode_and_compute(*items);
      return items;
    };
    const auto deliver = [&](Items items) {
      for (const Item& item : *items) {
        if (!item.warning.empty())
          pipeline_.notice(fmt::format("{}: {}", job_.picture(item.photo.index).name(), item.warning));
      }
      job_.deliver(*items);
      items->clear();
    };
    tbb::parallel_pipeline(ring.size(),
                           tbb::make_filter<void, Items>(tbb::filter_mode::serial_in_order, hand_out) &
                               tbb::make_filter<Items, Items>(tbb::filter_mode::parallel, work) &
                               tbb::make_filter<Items, void>(tbb::filter_mode::serial_in_order, deliver));
  }

 private:
  void decode_and_compute(std::span<Item> items) const {
    std::size_t first = 0;
    std::int64_t pixels = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Picture& picture = job_.picture(items[i].photo.index);
      const std::optional<int> gpu = gpu_of(job_, picture);
      gpu&& gpu == backend_.device().cuda_index() ? borrow_picture(*PictureReader::pixels(picture), items[i])
                                                  : read_picture(picture, decode_mode_, items[i]);
      throw_if_stopped();  // Or the stop would pass for a fault of the picture.
      // A JPEG that the device decodes takes little of the host's memory.
      pixels += std::int64_t{items[i].photo.width} * items[i].photo.height / (items[i].jpeg ? 4 : 1);
      if (pixels < limits_.batch_pixels && i + 1 < items.size()) continue;
      const std::span batch = items.subspan(first, i + 1 - first);
      compute_in_parts(batch);
      throw_if_stopped();
      for (Item& item : batch) {
        if (job_.finish) job_.finish(item);
        item.image = {};
        item.crops.clear();
        item.file = std::vector<std::uint8_t>();
      }
      first = i + 1;
      pixels = 0;
    }
  }

  /// For as long as the device's memory runs out, lets fewer batches share it, and then halves this one.
  void compute_in_parts(std::span<Item> batch) const {
    // A picture gets a second try alone, since the first may have inherited a large batch's scratch.
    for (int tries_alone = 0; tries_alone < (batch.size() == 1 ? 2 : 1);) {
      tries_alone += backend_.is_at_minimum() ? 1 : 0;
      try {
        return compute(*backend_.borrow(threads_in_a_batch_), batch);
      } catch (const compute::OutOfMemory& error) {
        backend_.halve_limit();
        if (tries_alone == 2) batch[0].photo = {.index = batch[0].photo.index, .error = error.what()};
      }
    }
    if (batch.size() == 1) return;
    compute_in_parts(batch.first(batch.size() / 2));
    compute_in_parts(batch.subspan(batch.size() / 2));
  }

  void compute(compute::Workspace& workspace, std::span<Item> batch) const {
    const std::vector<Item*> readable = bring_to_device(workspace, batch);
    if (readable.empty()) return;
    std::vector<compute::DeviceImage> pictures(readable.size());
    std::ranges::transform(readable, pictures.begin(), &Item::picture);
    std::vector<std::vector<Face>> found = detector_.detect(workspace, pictures);
    for (std::size_t i = 0; i < readable.size(); ++i) {
      readable[i]->photo.faces = std::move(found[i]);
      if (job_.goal == Goal::kPortrait || job_.goal == Goal::kExample) keep_dominant_face(*readable[i]);
    }
    describe_faces(workspace, batch);
  }

  void describe_faces(compute::Workspace& workspace, std::span<Item> batch) const {
    std::vector<embed::FaceInPicture> faces;
    for (Item& item : batch) {
      if (job_.goal == Goal::kCollect) item.crops.resize(item.photo.faces.size());
      for (std::size_t i = 0; i < item.photo.faces.size(); ++i) {
        faces.push_back({item.picture, &item.photo.faces[i]});
        if (job_.goal == Goal::kPortrait) faces.back().crop = &item.crop;
        if (job_.goal == Goal::kCollect) faces.back().crop = &item.crops[i];
      }
    }
    if (embedder_ != nullptr) embedder_->embed(workspace, faces);
    for (const classify::Classifier& classifier : classifiers_) classifier.classify(workspace, faces);
    for (const embed::FaceInPicture& item : faces) {
      item.face->pose = classify::estimate_pose(item.face->landmarks);
      if (!wants_embeddings(job_.goal)) item.face->embedding = {};
    }
    if (job_.extend) job_.extend(backend_, workspace, batch);
  }

  const Pipeline& pipeline_;
  const Job& job_;
  Backend& backend_;
  const detect::Detector& detector_;
  const embed::Embedder* embedder_;
  std::span<const classify::Classifier> classifiers_;
  compute::BatchLimits limits_;
  DecodeMode decode_mode_;
  std::size_t threads_;
  int threads_in_a_batch_;  // More than one only when there are fewer pictures than threads.
  std::stop_token stop_token_ = thread_stop_token();  // The caller's, for the threads that work for it.
};

Pipeline::Pipeline(EngineOptions options, std::shared_ptr<compute::Device> device)
    : options_(completed(std::move(options))),
      runtime_(options_.compute, options_.notice, std::move(device)),
      attributes_(load_attributes(options_.attributes)) {}

bool Pipeline::embeds(Goal goal) const {
  return wants_embeddings(goal) ||
         std::ranges::any_of(attributes_, [](const auto& model) { return !model.view.has_pixels(); });
}

void Pipeline::inherit_detector_from_attributes() {
  if (!options_.detector.empty() || options_.embedder != kDefaultEmbedder) return;
  // A model of faces outranks one of whole pictures, which any face can be given the label of.
  for (const classify::AttributeModel& model : attributes_) {
    if (options_.detector.empty() || options_.detector == kNoDetector)
      options_.detector = is_detector_name(model.detector) ? model.detector : kDefaultDetector;
  }
}

void Pipeline::notice(const std::string& news) const {
  if (options_.notice) options_.notice(news);
}

const embed::EmbedderModel& Pipeline::embedder() {
  const std::lock_guard lock(mutex_);
  if (!embedder_model_) embedder_model_ = load_embedder(options_);
  return *embedder_model_;
}

std::string Pipeline::detector() {
  if (!options_.detector.empty()) return options_.detector;
  // A model file may choose only by name, never another file.
  const std::string own = options_.embedder == kDefaultEmbedder ? "" : embedder().detector();
  return is_detector_name(own) ? own : std::string(kDefaultDetector);
}

const detect::Detector& Pipeline::detector_on(const Backend& backend) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<detect::Detector>& prepared = detectors_[&backend];
  if (!prepared) {
    EngineOptions options = options_;
    options.detector = detector();
    prepared = make_detector(options, backend.device());
  }
  return *prepared;
}

const embed::Embedder& Pipeline::embedder_on(const Backend& backend) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<embed::Embedder>& prepared = embedders_[&backend];
  if (!prepared) prepared = embedder().prepare(backend.device(), runtime_.precision());
  return *prepared;
}

std::span<const classify::Classifier> Pipeline::classifiers_on(const Backend& backend) {
  const std::lock_guard lock(mutex_);
  std::vector<classify::Classifier>& prepared = classifiers_[&backend];
  for (std::size_t i = prepared.size(); i < attributes_.size(); ++i) {
    const classify::AttributeModel& model = attributes_[i];
    if (!model.view.has_pixels() && model.fingerprint != embedder().fingerprint()) {
      fail("{} was trained on the embeddings of {}, and the embedder is now another: {}",
           options_.attributes[i].string(), model.embedder, options_.embedder);
    }
    prepared.emplace_back(options_.attributes[i].stem(), model, backend.device());
  }
  return prepared;
}

bool Pipeline::defers_jpegs(const Job& job, const Backend& backend, double pixels) {
  // For each thread. nvJPEG takes over a second to start and stop.
  constexpr double kPixelsWorthTheStart = 100e6;
  if (job.reads_images || runtime_.precision() != Precision::kAuto ||
      !backend.device().batch_limits().decodes_jpegs || pixels < kPixelsWorthTheStart * runtime_.threads()) {
    return false;
  }
  const std::string cause = backend.device().why_no_jpegs();
  if (!cause.empty())
    std::call_once(told_of_jpegs_, [&] { notice("JPEGs are decoded on the CPU: " + cause); });
  return cause.empty();
}

void Pipeline::run(const Job& job) {
  constexpr double kSecondsForAFace = 5e-3;
  if (job.count == 0) return;
  const double pixels = guess_pixels(job);
  const double faces = embeds(job.goal) ? static_cast<double>(job.count) : 0;
  Backend& backend = runtime_.backend_for(kCoreSecondsForAPixel * pixels + kSecondsForAFace * faces,
                                          gpu_of(job, job.picture(0)));
  backend.reset_limit();
  runtime_.execute(Run(*this, job, backend, runtime_.threads(), defers_jpegs(job, backend, pixels)));
}

void Pipeline::train(double core_seconds, Precision precision,
                     const std::function<void(compute::Queue&)>& work) {
  Backend* backend = &runtime_.backend_for(core_seconds);
  if (const std::string cause = backend->device().why_no_training(); !cause.empty()) {
    notice("training runs on the CPU: " + cause);
    backend = &runtime_.cpu();
  }
  const std::shared_ptr<compute::Workspace> workspace = backend->borrow(runtime_.threads());
  workspace->queue->set_precision(precision);
  runtime_.execute([&] { work(*workspace->queue); });
}

Job photo_job(std::span<const Picture> pictures, Goal goal, const PhotoSink& sink) {
  return {.count = pictures.size(),
          .picture = [pictures](std::size_t index) -> const Picture& { return pictures[index]; },
          .goal = goal,
          .deliver =
              [&sink](std::span<Item> items) {
                for (Item& item : items) sink(std::move(item.photo));
              }};
}

Job face_job(std::span<const Picture> pictures, Goal goal, const PhotoSink& sink) {
  Job job = photo_job(pictures, goal, sink);
  job.reads_images = false;
  return job;
}

std::vector<Face> faces_of_one(const Picture& picture,
                               const std::function<void(std::span<const Picture>, const PhotoSink&)>& call) {
  Photo result;
  call({&picture, 1}, [&](Photo photo) { result = std::move(photo); });
  if (!result.error.empty()) fail("{}: {}", picture.name(), result.error);
  return std::move(result.faces);
}

}  // namespace mien::engine
