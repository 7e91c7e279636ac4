#include "api/collection/workshop.h"

#include <utility>

#include "engine/pipeline/model_signature.h"

namespace mien::collection {

void Workshop::notice(const std::string& news) const {
  if (options_.notice) options_.notice(news);
}

engine::Pipeline& Workshop::pipeline() {
  if (!pipeline_) {
    const std::optional<store::ModelSignature> signature = file_.signature();
    pipeline_.emplace(engine::with_remembered_models(options_, signature));
    engine::check_embedder(file_.name(), signature, *pipeline_);
  }
  return *pipeline_;
}

void Workshop::defer(store::GalleryFile::Work change) {
  constexpr auto kCommitInterval = std::chrono::milliseconds(250);
  deferred_.push_back(std::move(change));
  if (std::chrono::steady_clock::now() - last_commit_ >= kCommitInterval) commit();
}

void Workshop::commit() {
  if (deferred_.empty()) return;
  const std::vector<store::GalleryFile::Work> changes = std::exchange(deferred_, {});
  const auto make_all = [&](store::sqlite::Database& database) {
    for (const store::GalleryFile::Work& change : changes) change(database);
  };
  pipeline_ ? file_.write(engine::signature_of(*pipeline_), make_all) : file_.write(make_all);
  last_commit_ = std::chrono::steady_clock::now();
}

}  // namespace mien::collection
