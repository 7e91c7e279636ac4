#include "api/collection/regroup.h"

#include "search/grouping.h"
#include "store/cluster_writer.h"
#include "store/groups.h"

namespace mien::collection {
namespace {

using store::sqlite::Database;

void group_on_a_device(engine::Recognizer& recognizer, search::Clusters& clusters) {
  constexpr double kCoreSecondsForAProduct = 7e-12;
  double queries = 0;
  for (int set = 0; set < clusters.count(); ++set) queries += clusters.traits(set).is_clean ? 0 : 1;
  engine::Runtime& runtime = recognizer.models().runtime();
  const engine::WorkspacePool& pool = recognizer.models().device_for(
      kCoreSecondsForAProduct * queries * clusters.count() * clusters.dimensions());
  const auto make_workspace = [&](int threads) { return pool.make_workspace(threads); };
  runtime.execute([&] {
    search::group(clusters, recognizer.matching(), *make_workspace(runtime.threads()), {make_workspace});
  });
}

}  // namespace

bool awaits_grouping(engine::Recognizer& recognizer) {
  return recognizer.file().fetch(store::needs_grouping);
}

void regroup(engine::Recognizer& recognizer) {
  constexpr int kMostTries = 10;
  for (int tries = 0; tries < kMostTries && awaits_grouping(recognizer); ++tries) {
    store::StoredClusters stored(recognizer.file(), recognizer.matching());
    group_on_a_device(recognizer, stored.clusters());
    store::ClusterWriter writer(stored);
    for (bool has_more = true; has_more;) {
      recognizer.write([&](Database& database) { has_more = writer.write_some(database); });
      if (has_more) store::let_others_write();
    }
    if (!writer.has_skipped()) return;
  }
}

}  // namespace mien::collection
