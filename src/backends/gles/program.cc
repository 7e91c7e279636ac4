#include "backends/gles/program.h"

#include "backends/gles/shader_cache.h"
#include "backends/gles/shader_source.h"

namespace mien::gles {

Program::Program(Context& gl, const Shader& shader) : gl_(gl), name_(gl.glCreateProgram()) {
  gl.check();
  const std::string source = source_of(shader);
  const CachedShader cached(gl.renderer() + gl.version(), source);
  if (const std::optional<Binary> binary = cached.read()) {
    gl.glProgramBinary(name_, binary->format, binary->bytes.data(),
                       static_cast<GLsizei>(binary->bytes.size()));
    gl.glGetError();  // A driver may refuse any binary.
  }
  if (property(GL_LINK_STATUS) == GL_FALSE) {
    compile(shader.file, source);
    Binary binary = {.bytes = std::vector<std::uint8_t>(property(GL_PROGRAM_BINARY_LENGTH))};
    if (!binary.bytes.empty()) {
      gl.glGetProgramBinary(name_, static_cast<GLsizei>(binary.bytes.size()), nullptr, &binary.format,
                            binary.bytes.data());
    }
    if (gl.glGetError() == GL_NO_ERROR) cached.write(binary);
  }
  for (int index = property(GL_ACTIVE_UNIFORMS); index-- > 0;) {
    std::array<char, 64> name{};
    Variable variable;
    gl.glGetActiveUniform(name_, index, name.size(), nullptr, &variable.count, &variable.type, name.data());
    variable.location = gl.glGetUniformLocation(name_, name.data());
    variables_.emplace(std::string(name.data(), std::strcspn(name.data(), "[")), variable);
  }
  gl.check();
}

GLint Program::property(GLenum name) const {
  GLint value = 0;
  gl_.glGetProgramiv(name_, name, &value);
  return value;
}

void Program::compile(const std::string& file, const std::string& source) const {
  const GLuint shader = gl_.glCreateShader(GL_COMPUTE_SHADER);
  const char* text = source.c_str();
  gl_.glShaderSource(shader, 1, &text, nullptr);
  gl_.glCompileShader(shader);
  gl_.glAttachShader(name_, shader);
  gl_.glDeleteShader(shader);  // It is freed along with the program.
  gl_.glProgramParameteri(name_, GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
  gl_.glLinkProgram(name_);
  gl_.check();
  if (property(GL_LINK_STATUS) != GL_FALSE) return;
  std::array<char, 1000> log{};
  gl_.glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
  if (log[0] == 0) gl_.glGetProgramInfoLog(name_, log.size(), nullptr, log.data());
  gl_.glDeleteProgram(name_);
  fail("{} cannot compile the shader {}; use --device cpu. It says: {}", gl_.renderer(), file, log.data());
}

void Program::set(const Uniform& uniform) const {
  const auto found = variables_.find(uniform.name);
  if (found == variables_.end()) return;
  const Variable variable = found->second;
  const auto pass = [&]<typename T>(void (*function)(GLint, GLsizei, const T*), int width) {
    function(variable.location, std::min(variable.count, uniform.words / width),
             reinterpret_cast<const T*>(uniform.bits.data()));
  };
  switch (variable.type) {
    case GL_INT: return pass(gl_.glUniform1iv, 1);
    case GL_INT_VEC2: return pass(gl_.glUniform2iv, 2);
    case GL_INT_VEC3: return pass(gl_.glUniform3iv, 3);
    case GL_INT_VEC4: return pass(gl_.glUniform4iv, 4);
    case GL_FLOAT: return pass(gl_.glUniform1fv, 1);
    case GL_FLOAT_VEC2: return pass(gl_.glUniform2fv, 2);
    case GL_FLOAT_VEC4: return pass(gl_.glUniform4fv, 4);
    default: fail("the uniform {} has a type that cannot be set", uniform.name);
  }
}

}  // namespace mien::gles
