#include "api/collection/regroup.h"

#include "engine/pipeline/model_signature.h"
#include "search/grouping.h"
#include "store/groups.h"

namespace mien::collection {
namespace {

using store::sqlite::Database;

void group_on_a_device(Workshop& workshop, search::Clusters& clusters) {
  constexpr double kCoreSecondsForAProduct = 7e-12;
  double askers = 0;
  for (int set = 0; set < clusters.count(); ++set) askers += clusters.traits(set).is_clean ? 0 : 1;
  engine::Runtime& runtime = workshop.pipeline().runtime();
  engine::Backend& backend =
      runtime.backend_for(kCoreSecondsForAProduct * askers * clusters.count() * clusters.dimensions());
  const std::shared_ptr<compute::Workspace> workspace = backend.borrow(runtime.threads());
  runtime.execute([&] { search::group(clusters, workshop.matching(), *workspace); });
}

}  // namespace

bool awaits_grouping(Workshop& workshop) {
  bool awaits = false;
  workshop.file().read([&](Database& database) {
    awaits = database.integer("SELECT 1 FROM photos") != 0 && store::needs_grouping(database);
  });
  return awaits;
}

void regroup(Workshop& workshop) {
  constexpr int kTriesWithoutALock = 3;
  for (int tries = 0; awaits_grouping(workshop); ++tries) {
    const embed::Matching matching = workshop.matching();
    std::optional<store::ClusterUpdate> draft;
    std::int64_t version = 0;
    const auto read_draft = [&](Database& database) {
      draft.emplace(database, matching);
      version = database.integer("PRAGMA data_version");
    };
    if (tries < kTriesWithoutALock) workshop.file().read(read_draft);
    if (draft) group_on_a_device(workshop, draft->clusters());
    bool saved = false;
    workshop.file().write(engine::signature_of(workshop.pipeline()), [&](Database& database) {
      if (!draft) {
        read_draft(database);
        group_on_a_device(workshop, draft->clusters());
      }
      saved = database.integer("PRAGMA data_version") == version;
      if (saved) draft->save(database);
    });
    if (saved) return;
  }
}

}  // namespace mien::collection
