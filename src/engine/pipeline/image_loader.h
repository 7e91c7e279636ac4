#pragma once

// How a batch of pictures gets from its files to a device.

#include "engine/pipeline/item.h"

namespace mien::engine {

enum class DecodeMode {
  kPixels,
  kForDisplay,  ///< Pixels as a viewer would show them.
  kKeepFile,
  kDeferJpegs,  ///< Keep the file too, and leave a plain JPEG for the device.
  kPartial,     ///< Keep the file too, and decode a large plain JPEG only where it is read.
};

/// Reads a picture and sets its size or its error.
void read_picture(const Picture& picture, DecodeMode mode, Item& item);

/// The same, for pixels that are on the device already.
void borrow_picture(const Pixels& pixels, Item& item);

/// Sets the `picture` of each item that has no error, and lists them. A JPEG that the device refuses is
/// decoded here, and may gain an error.
std::vector<Item*> bring_to_device(compute::Workspace& workspace, std::span<Item> batch);

}  // namespace mien::engine
