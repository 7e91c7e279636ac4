#include "engine/pipeline.h"

#include <tbb/parallel_pipeline.h>

#include <algorithm>

#include "base/error.h"
#include "classify/pose.h"
#include "detect/selection.h"
#include "engine/detectors.h"
#include "engine/model_files.h"
#include "engine/picture_reader.h"

namespace mien::engine {
namespace {

EngineOptions completed(EngineOptions options) {
  check_detector_options(options);
  if (options.embedder.empty()) options.embedder = kDefaultEmbedder;
  return options;
}

bool wants_embeddings(Goal goal) { return goal == Goal::kEmbed || goal == Goal::kPortrait; }

/// How long one CPU core would take, judged by a few of the pictures.
double guess_core_seconds(const Job& job, bool embeds) {
  constexpr std::size_t kSamples = 16;
  constexpr double kSecondsForAFace = 5e-3;
  const std::size_t samples = std::min(kSamples, job.count);
  double pixels = 0;
  for (std::size_t i = 0; i < samples; ++i)
    pixels += PictureReader::guess_pixels(job.picture(i * job.count / samples));
  const double each = Pipeline::kCoreSecondsForAPixel * pixels / static_cast<double>(samples);
  return static_cast<double>(job.count) * (each + (embeds ? kSecondsForAFace : 0));
}

/// Sets each item's picture, and lists them.
std::vector<compute::DeviceImage> upload(compute::Workspace& workspace, std::span<Item* const> items) {
  compute::Queue& queue = *workspace.queue;
  std::size_t bytes = 0;
  for (const Item* item : items) bytes += item->image.bytes().size();
  compute::Address next =
      queue.reads_host_memory() ? compute::Address() : workspace.pictures.reserve(queue, bytes);
  std::vector<compute::DeviceImage> pictures;
  for (Item* item : items) {
    const Image& image = item->image;
    item->picture = {compute::host_address(image.row(0)), {image.width(), image.height()}};
    if (!queue.reads_host_memory()) {
      queue.upload(std::as_bytes(image.bytes()), next);
      item->picture.pixels = std::exchange(next, next + image.bytes().size());
    }
    pictures.push_back(item->picture);
  }
  return pictures;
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
  Run(Pipeline& pipeline, const Job& job, Backend& backend, int threads)
      : job_(job),
        backend_(backend),
        detector_(pipeline.detector_on(backend)),
        embedder_(pipeline.embeds(job.goal) ? &pipeline.embedder_on(backend) : nullptr),
        classifiers_(pipeline.classifiers_on(backend)),
        appetite_(backend.device().appetite()),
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
      items->resize(std::min<std::size_t>(fair, appetite_.batch_pictures));
      for (Item& item : *items) item.photo.index = next++;
      return items;
    };
    const auto work = [&](Items items) {
      decode_and_compute(*items);
      return items;
    };
    const auto deliver = [&](Items items) {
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
      decode(items[i]);
      pixels += std::int64_t{items[i].photo.width} * items[i].photo.height;
      if (pixels < appetite_.batch_pixels && i + 1 < items.size()) continue;
      const std::span batch = items.subspan(first, i + 1 - first);
      compute_in_parts(*backend_.borrow(threads_in_a_batch_), batch);
      for (Item& item : batch) item.image = {};
      first = i + 1;
      pixels = 0;
    }
  }

  void decode(Item& item) const {
    try {
      item.image = PictureReader::decode(job_.picture(item.photo.index));
      item.photo.width = item.image.width();
      item.photo.height = item.image.height();
    } catch (const Error& error) {
      item.photo.error = error.what();
    } catch (const std::bad_alloc&) {
      item.photo.error = "there is not enough memory to decode the picture";
    }
  }

  /// Halves a batch for as long as the device's memory cannot hold it.
  void compute_in_parts(compute::Workspace& workspace, std::span<Item> batch) const {
    try {
      compute(workspace, batch);
    } catch (const compute::OutOfMemory& error) {
      if (batch.size() == 1) {
        batch[0].photo = {.index = batch[0].photo.index, .error = error.what()};
        return;
      }
      compute_in_parts(workspace, batch.first(batch.size() / 2));
      compute_in_parts(workspace, batch.subspan(batch.size() / 2));
    }
  }

  void compute(compute::Workspace& workspace, std::span<Item> batch) const {
    std::vector<Item*> readable;
    for (Item& item : batch) {
      if (item.photo.error.empty()) readable.push_back(&item);
    }
    if (readable.empty()) return;
    std::vector<std::vector<Face>> found = detector_.detect(workspace, upload(workspace, readable));
    for (std::size_t i = 0; i < readable.size(); ++i) {
      readable[i]->photo.faces = std::move(found[i]);
      if (job_.goal == Goal::kPortrait || job_.goal == Goal::kExample) keep_dominant_face(*readable[i]);
    }
    describe_faces(workspace, batch);
  }

  void describe_faces(compute::Workspace& workspace, std::span<Item> batch) const {
    std::vector<describe::FaceInPicture> faces;
    for (Item& item : batch) {
      for (Face& face : item.photo.faces)
        faces.push_back({item.picture, &face, job_.goal == Goal::kPortrait ? &item.crop : nullptr});
    }
    if (embedder_ != nullptr) embedder_->embed(workspace, faces);
    for (const classify::Classifier& classifier : classifiers_) classifier.classify(workspace, faces);
    for (const describe::FaceInPicture& item : faces) {
      item.face->pose = classify::estimate_pose(item.face->landmarks);
      if (!wants_embeddings(job_.goal)) item.face->embedding = {};
    }
    if (job_.extend) job_.extend(backend_, workspace, batch);
  }

  const Job& job_;
  Backend& backend_;
  const detect::Detector& detector_;
  const describe::Embedder* embedder_;
  std::span<const classify::Classifier> classifiers_;
  compute::Appetite appetite_;
  std::size_t threads_;
  int threads_in_a_batch_;  // More than one only when there are fewer pictures than threads.
};

Pipeline::Pipeline(EngineOptions options, std::shared_ptr<compute::Device> device)
    : options_(completed(std::move(options))),
      runtime_(options_.compute, std::move(device)),
      attributes_(load_attributes(options_.attributes)) {}

bool Pipeline::embeds(Goal goal) const {
  return wants_embeddings(goal) ||
         std::ranges::any_of(attributes_, [](const auto& model) { return !model.view.has_pixels(); });
}

void Pipeline::follow_attributes() {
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

const describe::EmbedderSource& Pipeline::embedder() {
  const std::lock_guard lock(mutex_);
  if (!embedder_source_) embedder_source_ = load_embedder(options_);
  return *embedder_source_;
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

const describe::Embedder& Pipeline::embedder_on(const Backend& backend) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<describe::Embedder>& prepared = embedders_[&backend];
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

void Pipeline::run(const Job& job) {
  if (job.count == 0) return;
  runtime_.execute(
      Run(*this, job, runtime_.backend_for(guess_core_seconds(job, embeds(job.goal))), runtime_.threads()));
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

std::vector<Face> faces_of_one(const Picture& picture,
                               const std::function<void(std::span<const Picture>, const PhotoSink&)>& call) {
  Photo result;
  call({&picture, 1}, [&](Photo photo) { result = std::move(photo); });
  if (!result.error.empty()) fail("{}: {}", picture.name(), result.error);
  return std::move(result.faces);
}

}  // namespace mien::engine
