#include "commands/commands.h"
#include "mien/system.h"
#include "output/table.h"

namespace mien::cli {

Status devices(const Options& options, Console& console) {
  Listing listing{.columns = {{"name"}, {"available"}, {"description"}}};
  for (const DeviceInfo& device : list_devices()) {
    listing.rows.push_back(
        {Value::text(device.name), Value::boolean(device.available), Value::text(device.description)});
  }
  print_listing(listing, options.format, console);
  return Status::kAllDone;
}

}  // namespace mien::cli
