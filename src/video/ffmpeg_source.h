#pragma once

#include "video/interruptible_reader.h"
#include "video/probe.h"
#include "video/source.h"

namespace mien::video {

std::unique_ptr<Source> open_file(const std::string& file);
/// The same frames from about so many seconds on. Their times are the file's own, which need not start at 0.
std::unique_ptr<Source> open_file_at(const std::string& file, const Probe& probed, double seconds);
/// What `open_file` goes by.
Probe probe_for_decoding(const std::string& file);
/// Only the first frame of each part of a second, for a job that need not see them all. To save time, the
/// decoder skips the frames that no other is predicted from. It uses about so many `threads`.
std::unique_ptr<Source> open_samples(const std::string& file, const Probe& probed, int per_second,
                                     int threads);
/// A camera's device or a stream's address.
std::unique_ptr<Source> open_live(const std::string& name);
std::unique_ptr<Source> open_pipe(std::unique_ptr<InterruptibleReader> reader);

}  // namespace mien::video
