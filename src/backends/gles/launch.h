#pragma once

#include <array>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "compute/memory.h"

namespace mien::gles {

/// The limits that every OpenGL ES 3.1 device guarantees. The shaders use no more.
inline constexpr int kGroup = 128;
inline constexpr int kSharedBytes = 16'384;
inline constexpr int kMaxBuffers = 4;
inline constexpr int kMaxGroups = 65'535;
inline constexpr std::size_t kAlignment = 256;

/// A file of shaders/, and the lines to put before it.
struct Shader {
  std::string file;
  std::string preamble;

  Shader& define(std::string_view name, std::string_view text = "");
  Shader& define(std::string_view name, int value) { return define(name, std::to_string(value)); }
  Shader& define(std::string_view name, int x, int y);
};

/// The part of a buffer that a shader may reach.
struct Range {
  compute::Address start;
  std::size_t bytes = 0;
};

/// The bits of a uniform variable, which take the type that the shader gives it.
struct Uniform {
  template <typename T>
  Uniform(std::string_view variable, const T& value) : name(variable), words(sizeof(T) / 4) {
    static_assert(alignof(T) == 4);
    static_assert(sizeof(T) <= sizeof(bits));
    std::memcpy(bits.data(), &value, sizeof(T));
  }

  std::string_view name;
  int words;
  std::array<std::int32_t, 32> bits;
};

/// One run of a shader, which sees all that earlier ones wrote.
struct Launch {
  Shader shader;
  std::int64_t items = 0;  ///< Threads, which are launched in whole groups.
  std::array<Range, kMaxBuffers> buffers;
  std::vector<Uniform> uniforms;
  /// The most loop iterations of one thread, if the data can make that number large.
  std::int64_t loops = 0;
};

}  // namespace mien::gles
