#include "engine/pipeline/pipeline.h"

#include <tbb/parallel_pipeline.h>

#include <algorithm>

#include "base/error.h"
#include "base/stop.h"
#include "detect/tiling.h"
#include "engine/pictures/picture_reader.h"
#include "engine/pipeline/face_choice.h"
#include "engine/pipeline/face_crops.h"
#include "engine/pipeline/image_loader.h"
#include "engine/pipeline/request_batcher.h"
#include "mien/stop.h"

namespace mien::engine {
namespace {

/// Of the whole job, judged by a few of its pictures.
double guess_pixels(const Job& job) {
  constexpr std::size_t kSamples = 16;
  const std::size_t samples = std::min(kSamples, job.count);
  double pixels = 0;
  for (std::size_t i = 0; i < samples; ++i)
    pixels += PictureReader::guess_pixels(job.picture(i * job.count / samples));
  return pixels / static_cast<double>(samples) * static_cast<double>(job.count);
}

bool has_large_pictures(const Job& job, double pixels) {
  return pixels >= static_cast<double>(job.count) * detect::kLeastLargePixels;
}

/// The GPU on which the job could use a picture where it lies.
std::optional<int> gpu_of(const Job& job, const Picture& picture) {
  const Pixels* pixels = PictureReader::pixels(picture);
  return pixels == nullptr || job.reads_images ? std::nullopt : pixels->gpu;
}

bool decodes_jpegs_on(const compute::Device& device, const ModelSet& models, double pixels) {
  // For each thread. nvJPEG takes over a second to start and stop.
  constexpr double kPixelsWorthTheStart = 100e6;
  const Runtime& runtime = models.runtime();
  if (!device.batch_limits().decodes_jpegs ||
      (!runtime.options().long_running && pixels < kPixelsWorthTheStart * runtime.threads()))
    return false;
  return *models.runtime().cached(fmt::format("JPEG decoding on {}", fmt::ptr(&device)), [&] {
    const std::string cause = device.why_no_jpegs();
    if (!cause.empty()) models.notice("JPEGs are decoded on the CPU: " + cause);
    return std::make_shared<bool>(cause.empty());
  });
}

/// Above 0 while this thread is in a sink. It then holds a place among the session's threads, which those in
/// a batcher may be waiting for.
thread_local int sink_depth = 0;

/// One job on one device.
class JobRunner {
 public:
  JobRunner(ModelSet& models, const Job& job, WorkspacePool& pool, double pixels)
      : models_(models),
        job_(job),
        pool_(pool),
        analyzer_(models.analyzer_on(pool.device(), job.embeds, /*skip_refinement=*/false, job.search)) {
    if (job.identifier) analyzer_.identify = job.identifier->stage(pool.device(), job.naming);
    if (const int most = runtime_.options().max_batch; most > 0)
      limits_.batch_pictures = std::min(limits_.batch_pictures, most);
    decode_mode_ = choose_decode_mode(pixels);
    // A few batches of large JPEGs keep the device's decoders busy, and more only contend for them.
    if (decode_mode_ == DecodeMode::kDeferJpegs && has_large_pictures(job, pixels)) most_batches_ = 4;
  }

  void run() const {
    // Another caller would compute it with the same analyzer, but not with this job's own stage or choices.
    const bool can_share = job_.count == 1 && !job_.device_stage && !job_.dominant_only && !job_.box &&
                           !keeps_crops() && sink_depth == 0;
    can_share ? run_with_other_callers() : runtime_.execute([&] { run_in_parallel(); });
  }

 private:
  bool keeps_crops() const { return job_.keeps_crops || job_.gives_crops; }

  DecodeMode choose_decode_mode(double pixels) const {
    if (job_.for_display) return DecodeMode::kForDisplay;
    if (!job_.reads_images && models_.options().compute.precision == Precision::kAuto) {
      const bool in_part = analyzer_.detector->suits_partial_pictures();
      // Decoding in part takes the CPU a fraction of the time, so only a larger job repays the device's
      // start.
      const double work = in_part && has_large_pictures(job_, pixels) ? pixels / 4 : pixels;
      if (decodes_jpegs_on(pool_.device(), models_, work)) return DecodeMode::kDeferJpegs;
      if (in_part) return DecodeMode::kPartial;
    }
    return job_.keeps_file ? DecodeMode::kKeepFile : DecodeMode::kPixels;
  }

  void run_with_other_callers() const {
    const std::shared_ptr batcher = runtime_.cached(fmt::format("batcher for {}", fmt::ptr(&pool_)), [&] {
      return std::make_shared<RequestBatcher>(limits_.queues > 0 ? limits_.queues : runtime_.threads(),
                                              limits_);
    });
    Item item;
    load(item);
    batcher->submit(item, analyzer_,
                    [&](std::span<Item> batch) { runtime_.execute([&] { compute(batch); }); });
    finish(item);
    deliver(item);
  }

  void run_in_parallel() const {
    using Items = std::vector<Item>*;
    const std::size_t threads = runtime_.threads();
    // The shares under way live here, since a pipeline that throws does not destroy its tokens.
    std::vector<std::vector<Item>> ring(4 * threads);
    std::size_t shares = 0;
    std::size_t next = 0;
    const auto hand_out = [&](tbb::flow_control& control) {
      if (next == job_.count) control.stop();
      // Shares shrink toward the end, so that the threads finish together.
      const std::size_t fair = divide_up<std::size_t>(job_.count - next, 2 * threads);
      Items items = &ring[shares++ % ring.size()];
      items->resize(std::min<std::size_t>(fair, limits_.batch_pictures));
      for (Item& item : *items) item.photo.index = next++;
      return items;
    };
    const auto work = [&](Items items) {
      load_and_compute(*items);
      return items;
    };
    const auto deliver_all = [&](Items items) {
      for (Item& item : *items) deliver(item);
      items->clear();
    };
    tbb::parallel_pipeline(ring.size(),
                           tbb::make_filter<void, Items>(tbb::filter_mode::serial_in_order, hand_out) &
                               tbb::make_filter<Items, Items>(tbb::filter_mode::parallel, work) &
                               tbb::make_filter<Items, void>(tbb::filter_mode::serial_in_order, deliver_all));
  }

  /// In batches that close once they have enough pixels.
  void load_and_compute(std::span<Item> items) const {
    std::size_t first = 0;
    std::int64_t pixels = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      load(items[i]);
      pixels += items[i].batch_pixels();
      if (pixels < limits_.batch_pixels && i + 1 < items.size()) continue;
      const std::span batch = items.subspan(first, i + 1 - first);
      compute(batch);
      for (Item& item : batch) finish(item);
      first = i + 1;
      pixels = 0;
    }
  }

  void load(Item& item) const {
    const StopScope scope(stop_token_);
    const Picture& picture = job_.picture(item.photo.index);
    if (const std::optional<int> gpu = gpu_of(job_, picture); gpu && gpu == pool_.device().cuda_index()) {
      borrow_picture(*PictureReader::pixels(picture), item);
    } else {
      read_picture(picture, decode_mode_, item);
    }
    throw_if_stopped();  // Or the stop would pass for a fault of the picture.
  }

  void compute(std::span<Item> batch) const {
    const StopScope scope(stop_token_);
    compute_within_memory(batch);
    throw_if_stopped();
  }

  /// For as long as the device's memory runs out, lets fewer batches share it, and then halves this one.
  void compute_within_memory(std::span<Item> batch) const {
    // A batch gets several threads only when there are fewer pictures under way than threads.
    const std::size_t threads = std::max<std::size_t>(runtime_.threads() / (job_.count * pool_.jobs()), 1);
    // A picture gets a second try alone, since the first may have inherited a large batch's scratch.
    for (int tries_alone = 0; tries_alone < (batch.size() == 1 ? 2 : 1);) {
      tries_alone += pool_.is_at_minimum() ? 1 : 0;
      try {
        return analyze(*pool_.acquire(static_cast<int>(threads), most_batches_), batch);
      } catch (const compute::OutOfMemory& error) {
        pool_.halve_limit();
        if (tries_alone == 2) batch[0].set_error(error);
      }
    }
    if (batch.size() == 1) return;
    compute_within_memory(batch.first(batch.size() / 2));
    compute_within_memory(batch.subspan(batch.size() / 2));
  }

  void analyze(compute::Workspace& workspace, std::span<Item> batch) const {
    const std::vector<Item*> readable = bring_to_device(workspace, batch);
    if (readable.empty()) return;
    std::vector<compute::DeviceImage> pictures(readable.size());
    std::ranges::transform(readable, pictures.begin(), &Item::picture);
    std::vector<std::vector<Face>> found = analyzer_.detector->detect(workspace, pictures);
    analysis::FaceBatch faces;
    for (std::size_t i = 0; i < readable.size(); ++i) {
      Item& item = *readable[i];
      item.photo.faces = std::move(found[i]);
      if (const std::optional<Box> box = job_.box ? job_.box(item.photo.index) : std::nullopt) {
        keep_face_in_box(item, *box);
      } else if (job_.dominant_only) {
        keep_dominant_face(item);
      }
      if (keeps_crops()) item.crops.resize(item.photo.faces.size());
      faces.add(item.picture, item.photo.faces, item.crops);
    }
    analyzer_.describe(workspace, faces);
    if (job_.gives_crops) attach_crops(workspace, faces);
    if (job_.device_stage) job_.device_stage(pool_.device(), workspace, batch);
  }

  void finish(Item& item) const {
    if (job_.host_stage) job_.host_stage(item);
    for (Face& face : item.photo.faces) {
      if (!job_.embeds) face.embedding = {};  // A label needed it.
    }
    item.image = {};
    item.partial.reset();
    item.crops.clear();
    item.file = std::vector<std::uint8_t>();
  }

  void deliver(Item& item) const {
    ++sink_depth;
    const std::unique_ptr<int, void (*)(int*)> leave(&sink_depth, [](int* depth) { --*depth; });
    if (!item.warning.empty())
      models_.notice(fmt::format("{}: {}", job_.picture(item.photo.index).name(), item.warning));
    job_.on_result(item);
  }

  const ModelSet& models_;
  Runtime& runtime_ = models_.runtime();
  const Job& job_;
  WorkspacePool& pool_;
  std::shared_ptr<void> running_ = pool_.begin_job();
  analysis::FaceAnalyzer analyzer_;
  compute::BatchLimits limits_ = pool_.device().batch_limits();
  DecodeMode decode_mode_ = DecodeMode::kPixels;
  int most_batches_ = std::numeric_limits<int>::max();  // On the device at once.
  std::stop_token stop_token_ = thread_stop_token();    // The caller's, for the threads that work for it.
};

}  // namespace

void run_pipeline(ModelSet& models, const Job& job) {
  constexpr double kCoreSecondsToEmbedAFace = 5e-3;
  if (job.count == 0) return;
  const double pixels = guess_pixels(job);
  const double faces = job.embeds || models.labels_need_embeddings() ? static_cast<double>(job.count) : 0;
  const bool is_coarse = job.search == detect::Search::kCoarseToFine && has_large_pictures(job, pixels);
  const double scanned = is_coarse ? pixels / 5 : pixels;
  WorkspacePool& pool = models.device_for(
      kCoreSecondsToDetectInAPixel * scanned + kCoreSecondsToEmbedAFace * faces, gpu_of(job, job.picture(0)));
  JobRunner(models, job, pool, pixels).run();
}

void run_pipeline(ModelSet& models, Job job, std::span<const Picture> pictures, const PhotoSink& sink) {
  job.count = pictures.size();
  job.picture = [&](std::size_t index) -> const Picture& { return pictures[index]; };
  job.on_result = [&](Item& item) { sink(std::move(item.photo)); };
  run_pipeline(models, job);
}

std::vector<std::vector<Face>> faces_of_each(ModelSet& models, const Job& job,
                                             std::span<const Picture> pictures) {
  std::vector<std::vector<Face>> faces;
  run_pipeline(models, job, pictures, [&](Photo photo) {
    const std::string& name = pictures[photo.index].name();
    if (!photo.error.empty()) fail(photo.error_kind, "{}: {}", name, photo.error);
    if (job.dominant_only && photo.faces.empty()) fail("{}: no face was found", name);
    faces.push_back(std::move(photo.faces));
  });
  return faces;
}

}  // namespace mien::engine
