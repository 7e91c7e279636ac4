#include "commands/commands.h"
#include "mien/system.h"
#include "output/table.h"

namespace mien::cli {

Status models(const Options& options, Console& console) {
  if (options.download) download_models(options.engine.models, options.engine.notice);
  Listing listing{.columns = {{"name"},
                              {"role"},
                              {"status"},
                              {"licence"},
                              {"path"},
                              {.key = "url", .in_table = false},
                              {.key = "sha256", .in_table = false}}};
  for (const ModelInfo& model : list_models(options.engine.models)) {
    listing.rows.push_back({Value::text(model.name), Value::text(model.role), Value::text(model.status),
                            Value::text(model.licence), Value::text(model.path.native()),
                            Value::text(model.url), Value::text(model.sha256)});
  }
  print_listing(listing, options.format, console);
  return Status::kAllDone;
}

}  // namespace mien::cli
