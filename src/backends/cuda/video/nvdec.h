#pragma once

#include "compute/video_decoder.h"

namespace mien::cuda {

/// See Device::why_no_video_decoder.
std::string why_no_nvdec();

/// See VideoOperations::open_decoder.
std::unique_ptr<compute::VideoDecoder> open_nvdec(compute::Queue& queue, const CodedVideo& video);

}  // namespace mien::cuda
