#pragma once

#include <optional>
#include <set>

#include "api/watch/visits.h"
#include "engine/pipeline/recognizer.h"

namespace mien::engine {

/// A gallery that other programs may change, move to another embedder, replace or delete while it is in use.
class LiveGallery {
 public:
  enum class Change { kNone, kPeople, kModels };

  /// Makes the gallery if need be. Throws if it or an option is bad.
  LiveGallery(std::filesystem::path path, const WatchOptions& watching, const EngineOptions& options);

  /// Looks at the file again. While that cannot be read, nobody is named.
  Change refresh();

  /// These two are replaced at Change::kModels.
  std::shared_ptr<ModelSet> models() const { return {recognizer_, &recognizer_->models()}; }
  WorkspacePool& pool() const;

  VisitRules rules() const;
  /// The ids of the people; empty while the file is missing or cannot be read.
  std::optional<std::set<std::int64_t>> people() const;
  /// Sets the identities and similarities of embedded faces. In doubt between two people it names neither.
  void name(compute::Workspace& workspace, const analysis::FaceBatch& batch) const;

 private:
  void open();

  std::filesystem::path path_;
  IdentifyOptions naming_;
  EngineOptions options_;
  std::shared_ptr<Recognizer> recognizer_;
  std::uint64_t inode_ = 0;  // Of the file that `recognizer_` has open.
  std::shared_ptr<analysis::Identifier> identifier_;
};

}  // namespace mien::engine
