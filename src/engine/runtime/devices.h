#pragma once

#include <memory>
#include <string>

#include "compute/device.h"

namespace mien::engine {

/// Throws unless `name` is auto or could be a device's.
void check_device_name(const std::string& name);

/// Opens cpu, cuda, cuda:N, gles or reference, or throws the reason why not.
std::shared_ptr<compute::Device> open_device(const std::string& name);

/// Whether the machine has one, usable or not, that CUDA_VISIBLE_DEVICES does not hide.
bool has_nvidia_gpu();

/// Copies a caller's memory from a CUDA GPU, or throws the reason why not.
void fetch_from_gpu(int index, const void* source, std::span<std::byte> target);

/// The hardware, and the stages that it hands to the CPU.
std::string describe_device(const compute::Device& device);

}  // namespace mien::engine
