#pragma once

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl31.h>

#include <string>

#include "base/library.h"

/// Applies X to the name of every OpenGL ES function in use.
// clang-format off
#define MIEN_GL_FUNCTIONS(X) \
  X(glAttachShader) X(glBindBuffer) X(glBindBufferRange) X(glBufferData) X(glBufferSubData) X(glCompileShader) \
  X(glCopyBufferSubData) X(glCreateProgram) X(glCreateShader) X(glDeleteBuffers) X(glDeleteProgram) \
  X(glDeleteShader) X(glDispatchCompute) X(glFinish) X(glFlush) X(glGenBuffers) X(glGetActiveUniform) \
  X(glGetError) X(glGetInteger64v) X(glGetProgramBinary) X(glGetProgramInfoLog) X(glGetProgramiv) \
  X(glGetShaderInfoLog) X(glGetString) X(glGetUniformLocation) X(glLinkProgram) X(glMapBufferRange) \
  X(glMemoryBarrier) X(glProgramBinary) X(glProgramParameteri) X(glShaderSource) X(glUniform1fv) \
  X(glUniform1iv) X(glUniform2fv) X(glUniform2iv) X(glUniform3iv) X(glUniform4fv) X(glUniform4iv) \
  X(glUnmapBuffer) X(glUseProgram)
// clang-format on

namespace mien::gles {

/// An OpenGL ES 3.1 context without a window, on the first GPU that gives one, or else in a software
/// renderer. It is current on the thread that made it, and only that thread may use or destroy it.
class Context {
 public:
  Context();
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const std::string& renderer() const { return renderer_; }
  const std::string& version() const { return version_; }
  bool is_software() const;

  std::int64_t integer(GLenum name) const;

  /// Throws if a call has failed since the last check. A lost context fails every check from then on.
  void check();

#define MIEN_DECLARE(name) decltype(::name)* name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  MIEN_GL_FUNCTIONS(MIEN_DECLARE)
#undef MIEN_DECLARE

 private:
  template <typename Function>
  Function find(const char* name) const {
    return reinterpret_cast<Function>(MIEN_FUNCTION(egl_, eglGetProcAddress)(name));
  }

  void open(EGLDisplay display);
  void close();

  Library egl_;
  EGLDisplay display_ = EGL_NO_DISPLAY;
  EGLContext context_ = EGL_NO_CONTEXT;
  GLenum (*reset_status_)() = nullptr;
  bool is_lost_ = false;
  std::string renderer_;
  std::string version_;
};

}  // namespace mien::gles
