#include "backends/gles/shader_source.h"

#include <map>

#include "base/error.h"

namespace mien::gles {
namespace {

std::string expanded(std::string_view file) {
  static const std::map<std::string_view, std::string_view> files = {
#include "shaders.inc"
  };
  constexpr std::string_view kInclude = "#include \"";
  std::string text(files.at(file));
  for (std::size_t at = text.find(kInclude); at != std::string::npos; at = text.find(kInclude, at)) {
    const std::size_t name = at + kInclude.size();
    const std::size_t end = text.find('"', name);
    text.replace(at, end + 1 - at, expanded(text.substr(name, end - name)));
  }
  return text;
}

}  // namespace

Shader& Shader::define(std::string_view name, std::string_view text) {
  preamble.append("#define ").append(name).append(" ").append(text).append("\n");
  return *this;
}

Shader& Shader::define(std::string_view name, int x, int y) {
  return define(name, fmt::format("ivec2({}, {})", x, y));
}

std::string source_of(const Shader& shader) {
  return "#version 310 es\n" +
         Shader(shader).define("kGroup", kGroup).define("kSharedBytes", kSharedBytes).preamble +
         expanded("prelude.glsl") + expanded(shader.file);
}

}  // namespace mien::gles
