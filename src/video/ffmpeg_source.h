#pragma once

#include "video/interruptible_reader.h"
#include "video/source.h"

namespace mien::video {

std::unique_ptr<Source> open_file(const std::string& file);
/// A camera's device or a stream's address.
std::unique_ptr<Source> open_live(const std::string& name);
std::unique_ptr<Source> open_pipe(std::unique_ptr<InterruptibleReader> reader);

}  // namespace mien::video
