#include "mien/gallery.h"

#include <chrono>

#include "base/error.h"
#include "base/sha256.h"
#include "engine/model_files.h"
#include "engine/pipeline.h"
#include "gallery/naming.h"
#include "media/encode.h"

namespace mien {
namespace {

using engine::Item;
using gallery::Store;

EngineOptions with_remembered_models(EngineOptions options, const std::optional<gallery::Recipe>& recipe) {
  if (recipe && options.detector.empty()) options.detector = recipe->detector;
  if (recipe && options.embedder.empty()) options.embedder = recipe->embedder;
  return options;
}

/// Prepares the record of a computed portrait, or throws why it cannot be enrolled.
gallery::NewFace record_of(const Portrait& portrait, const Item& item) {
  if (!item.photo.error.empty()) fail("{}", item.photo.error);
  std::string name = gallery::checked_name(portrait.name);
  if (item.photo.faces.empty()) fail("no face was found");
  if (item.tied) fail("several faces are equally large and central; crop the picture to {}", name);
  return {std::move(name), portrait.picture.name(),
          fmt::format("{}x{} {}", item.photo.width, item.photo.height, sha256(item.image.bytes())),
          item.photo.faces[0], media::encode_png(item.crop)};
}

}  // namespace

class Gallery::State {
 public:
  State(const std::filesystem::path& path, Store::Mode mode, const EngineOptions& options)
      : path_(path), store_(path, mode), pipeline_(with_remembered_models(options, store_.recipe())) {
    check_embedder();
  }

  void enroll(std::span<const Portrait> portraits, const EnrollmentSink& sink) {
    // Each commit waits for the disk, so faces are stored in groups.
    constexpr auto kCommitInterval = std::chrono::milliseconds(250);
    Pending pending;
    auto last_commit = std::chrono::steady_clock::now();
    std::mutex mutex;
    std::map<std::size_t, gallery::NewFace> records;

    const auto prepare = [&](engine::Backend& /*backend*/, compute::Workspace& /*workspace*/,
                             std::span<Item> items) {
      for (Item& item : items) {
        try {
          gallery::NewFace record = record_of(portraits[item.photo.index], item);
          const std::lock_guard lock(mutex);
          records[item.photo.index] = std::move(record);
        } catch (const Error& error) {
          item.photo.error = error.what();
        }
      }
    };
    const auto deliver = [&](std::span<Item> items) {
      for (const Item& item : items) {
        const Photo& photo = item.photo;
        pending.outcomes.push_back(
            {.index = photo.index, .width = photo.width, .height = photo.height, .error = photo.error});
        const std::lock_guard lock(mutex);
        if (auto record = records.extract(photo.index)) pending.records.push_back(std::move(record.mapped()));
      }
      if (std::chrono::steady_clock::now() - last_commit < kCommitInterval) return;
      commit(std::exchange(pending, {}), sink);
      last_commit = std::chrono::steady_clock::now();
    };
    pipeline_.run({portraits.size(),
                   [&](std::size_t index) -> const Picture& { return portraits[index].picture; },
                   engine::Goal::kPortrait, prepare, deliver});
    commit(std::move(pending), sink);
  }

  void identify(std::span<const Picture> pictures, const PhotoSink& sink, const IdentifyOptions& options) {
    if (options.top < 0) fail("top is {}; it cannot be negative", options.top);
    if (options.threshold && !(*options.threshold <= 1))
      fail("the threshold is {}; it can be at most 1", *options.threshold);
    const describe::Matching matching = pipeline_.embedder().matching();
    const std::shared_ptr<const gallery::Contents> contents = read_contents();

    engine::Job job = engine::photo_job(pictures, engine::Goal::kEmbed, sink);
    job.extend = [&](engine::Backend& backend, compute::Workspace& workspace, std::span<Item> items) {
      std::vector<Face*> faces;
      for (Item& item : items) {
        for (Face& face : item.photo.faces) faces.push_back(&face);
      }
      const std::vector<gallery::Neighbors> neighbors =
          index_for(contents, matching.metric, backend, *workspace.queue)
              ->search(workspace, faces, gallery::kVoters, options.top);
      std::span rest(neighbors);
      for (Item& item : items) {
        const std::size_t count = item.photo.faces.size();
        name_faces(item.photo.faces, rest.first(count), *contents, matching, options);
        rest = rest.subspan(count);
      }
    };
    pipeline_.run(job);
  }

 private:
  /// Portraits that are computed but not yet stored. Each outcome without an error has a record.
  struct Pending {
    std::vector<Enrollment> outcomes;
    std::vector<gallery::NewFace> records;
  };

  gallery::Recipe own_recipe() {
    return {engine::lasting_choice(pipeline_.detector()),
            engine::lasting_choice(pipeline_.options().embedder), pipeline_.embedder().fingerprint()};
  }

  void check_embedder() {
    const std::optional<gallery::Recipe> stored = store_.recipe();
    if (!stored) return;
    const gallery::Recipe own = about(path_.string(), [&] { return own_recipe(); });
    if (own.fingerprint == stored->fingerprint) return;
    if (own.embedder == stored->embedder) {
      fail("{} was built with another version of {}. Restore that file, or start a new gallery.",
           path_.string(), own.embedder);
    }
    fail("{} was built with {}, not {}. Leave out --embedder, or start a new gallery.", path_.string(),
         stored->embedder, pipeline_.options().embedder);
  }

  void commit(Pending pending, const EnrollmentSink& sink) {
    std::vector<gallery::StoredFace> stored;
    if (!pending.records.empty()) {
      const std::lock_guard lock(store_mutex_);
      stored = store_.add(own_recipe(), pending.records);
    }
    std::size_t next = 0;
    for (Enrollment& outcome : pending.outcomes) {
      if (outcome.error.empty()) {
        const gallery::StoredFace& face = stored[next];
        gallery::NewFace& record = pending.records[next++];
        outcome.face = std::move(record.face);
        outcome.id = face.id;
        outcome.person = face.person;
        outcome.added = face.added;
        if (face.name != record.name)
          outcome.error = fmt::format("this picture is already enrolled as {}", face.name);
      }
      sink(std::move(outcome));
    }
  }

  std::shared_ptr<const gallery::Contents> read_contents() {
    const std::lock_guard lock(store_mutex_);
    auto contents = store_.contents();
    check_embedder();  // Another process may have enrolled the first face since this one opened the file.
    return contents;
  }

  std::shared_ptr<const gallery::Index> index_for(const std::shared_ptr<const gallery::Contents>& contents,
                                                  compute::Metric metric, const engine::Backend& backend,
                                                  compute::Queue& queue) {
    const std::lock_guard lock(index_mutex_);
    std::shared_ptr<const gallery::Index>& index = indexes_[&backend];
    if (!index || &index->contents() != contents.get())
      index = std::make_shared<gallery::Index>(contents, metric, queue);
    return index;
  }

  std::filesystem::path path_;
  std::mutex store_mutex_;
  Store store_;
  engine::Pipeline pipeline_;
  std::mutex index_mutex_;
  std::map<const engine::Backend*, std::shared_ptr<const gallery::Index>> indexes_;
};

Gallery::Gallery(std::shared_ptr<State> state) : state_(std::move(state)) {}

Gallery Gallery::open(const std::filesystem::path& path, const EngineOptions& options) {
  return Gallery(std::make_shared<State>(path, Store::Mode::kMustExist, options));
}

Gallery Gallery::open_or_create(const std::filesystem::path& path, const EngineOptions& options) {
  return Gallery(std::make_shared<State>(path, Store::Mode::kCreate, options));
}

void Gallery::enroll(std::span<const Portrait> portraits, const EnrollmentSink& sink) {
  state_->enroll(portraits, sink);
}

Enrollment Gallery::enroll(const Portrait& portrait) {
  Enrollment result;
  enroll({&portrait, 1}, [&](Enrollment outcome) { result = std::move(outcome); });
  if (!result.error.empty()) fail("{}: {}", portrait.picture.name(), result.error);
  return result;
}

void Gallery::identify(std::span<const Picture> pictures, const PhotoSink& sink,
                       const IdentifyOptions& options) const {
  state_->identify(pictures, sink, options);
}

std::vector<Face> Gallery::identify(const Picture& picture, const IdentifyOptions& options) const {
  return engine::faces_of_one(picture,
                              [&](auto one, const PhotoSink& sink) { identify(one, sink, options); });
}

}  // namespace mien
