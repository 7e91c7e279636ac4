#pragma once

#include "backends/cpu/cpu.h"
#include "engine/runtime/devices.h"

namespace mien::bench {

/// Opens a device by its name, or the CPU by one of its instruction sets, such as AVX2.
inline std::shared_ptr<compute::Device> open_device(const std::string& name) {
  for (const cpu::Kernels* kernels : cpu::supported_kernels()) {
    if (name == kernels->name) return cpu::open_device(*kernels);
  }
  return engine::open_device(name);
}

}  // namespace mien::bench
