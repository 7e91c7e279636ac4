#pragma once

// How a batch of pictures gets from its files to a device.

#include "engine/item.h"

namespace mien::engine {

/// Reads a picture and sets its size or its error. With `defers_jpegs`, a plain JPEG is left for the device.
void read_picture(const Picture& picture, bool defers_jpegs, Item& item);

/// Sets the `picture` of each item that has no error, and lists them. A JPEG that the device refuses is
/// decoded here, and may gain an error.
std::vector<Item*> bring_to_device(compute::Workspace& workspace, std::span<Item> batch);

}  // namespace mien::engine
