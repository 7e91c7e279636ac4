#include "api/collection/regroup.h"

#include "search/grouping.h"
#include "store/groups.h"

namespace mien::collection {
namespace {

using store::sqlite::Database;

void group_on_a_device(engine::Recognizer& recognizer, search::Clusters& clusters) {
  constexpr double kCoreSecondsForAProduct = 7e-12;
  double queries = 0;
  for (int set = 0; set < clusters.count(); ++set) queries += clusters.traits(set).is_clean ? 0 : 1;
  engine::Runtime& runtime = recognizer.models().runtime();
  const std::unique_ptr<compute::Workspace> workspace =
      recognizer.models()
          .device_for(kCoreSecondsForAProduct * queries * clusters.count() * clusters.dimensions())
          .make_workspace(runtime.threads());
  runtime.execute([&] { search::group(clusters, recognizer.matching(), *workspace); });
}

}  // namespace

bool awaits_grouping(engine::Recognizer& recognizer) {
  return recognizer.file().fetch(store::needs_grouping);
}

void regroup(engine::Recognizer& recognizer) {
  constexpr int kTriesWithoutALock = 3;
  for (int tries = 0; awaits_grouping(recognizer); ++tries) {
    const embed::Matching matching = recognizer.matching();
    std::optional<store::ClusterUpdate> update;
    std::int64_t version = 0;
    const auto read_update = [&](Database& database) {
      update.emplace(database, matching);
      version = store::data_version(database);
    };
    if (tries < kTriesWithoutALock) recognizer.file().read(read_update);
    if (update) group_on_a_device(recognizer, update->clusters());
    bool saved = false;
    recognizer.write([&](Database& database) {
      if (!update) {
        read_update(database);
        group_on_a_device(recognizer, update->clusters());
      }
      saved = store::data_version(database) == version;
      if (saved) update->save(database);
    });
    if (saved) return;
  }
}

}  // namespace mien::collection
