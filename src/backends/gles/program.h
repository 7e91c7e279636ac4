#pragma once

#include <map>

#include "backends/gles/context.h"
#include "backends/gles/launch.h"

namespace mien::gles {

/// A compiled shader. Only its context's thread may use it, and the context frees it.
class Program {
 public:
  Program(Context& gl, const Shader& shader);

  void use() const { gl_.glUseProgram(name_); }
  /// The program must be in use. A variable that the compiler dropped is ignored.
  void set(const Uniform& uniform) const;

 private:
  struct Variable {
    GLint location = 0;
    GLenum type = 0;
    GLint count = 0;
  };

  GLint property(GLenum name) const;
  void compile(const std::string& file, const std::string& source) const;

  Context& gl_;
  GLuint name_;
  std::map<std::string, Variable, std::less<>> variables_;
};

}  // namespace mien::gles
