#include "backends/gles/context.h"

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "compute/memory.h"

#define MIEN_EGL(name) MIEN_FUNCTION(egl_, name)

namespace mien::gles {
namespace {

constexpr GLenum kContextLost = 0x0507;  // The headers define it only from OpenGL ES 3.2.

bool lists(const char* words, std::string_view word) {
  return words != nullptr && fmt::format(" {} ", words).find(fmt::format(" {} ", word)) != std::string::npos;
}

}  // namespace

Context::Context() : egl_("libEGL.so.1", "Install it and a driver: apt-get install libegl1 libegl-mesa0") {
  std::vector<std::function<EGLDisplay()>> displays;
  const char* platforms = MIEN_EGL(eglQueryString)(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  const auto add = [&](EGLenum platform, void* native) {
    displays.emplace_back([=, this] {
      return find<PFNEGLGETPLATFORMDISPLAYEXTPROC>("eglGetPlatformDisplayEXT")(platform, native, nullptr);
    });
  };
  if (lists(platforms, "EGL_EXT_platform_device")) {
    std::array<EGLDeviceEXT, 32> devices{};
    EGLint count = 0;
    find<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT")(devices.size(), devices.data(), &count);
    for (int index = 0; index < count; ++index) add(EGL_PLATFORM_DEVICE_EXT, devices[index]);
  }
  if (lists(platforms, "EGL_MESA_platform_surfaceless")) add(EGL_PLATFORM_SURFACELESS_MESA, nullptr);
  // The default display may belong to a window system, so it is used only if the driver offers no other.
  if (displays.empty()) displays.emplace_back([&] { return MIEN_EGL(eglGetDisplay)(EGL_DEFAULT_DISPLAY); });

  EGLDisplay software = EGL_NO_DISPLAY;
  std::string cause =
      "EGL finds no driver. Install the GPU's, or Mesa: apt-get install libegl-mesa0 libgl1-mesa-dri";
  for (const auto& get_display : displays) {
    EGLDisplay display = get_display();
    // A display is never terminated, since the rest of the process may share it.
    if (display == EGL_NO_DISPLAY || MIEN_EGL(eglInitialize)(display, nullptr, nullptr) == EGL_FALSE)
      continue;
    try {
      open(display);
      if (!is_software()) return;
      if (software == EGL_NO_DISPLAY) software = display;
    } catch (const Error& error) {
      cause = error.what();
    }
    close();
  }
  if (software == EGL_NO_DISPLAY) throw Error(cause);
  open(software);
}

Context::~Context() { close(); }

void Context::open(EGLDisplay display) {
  const char* extensions = MIEN_EGL(eglQueryString)(display, EGL_EXTENSIONS);
  const char* vendor = MIEN_EGL(eglQueryString)(display, EGL_VENDOR);
  const std::string driver =
      fmt::format("the driver from {}", vendor != nullptr ? vendor : "an unnamed vendor");
  if (!lists(extensions, "EGL_KHR_surfaceless_context"))
    fail(kResource, "{} needs a window: it lacks EGL_KHR_surfaceless_context", driver);

  const EGLint needs[] = {EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_SURFACE_TYPE, 0, EGL_NONE};
  EGLConfig config = EGL_NO_CONFIG_KHR;
  EGLint configs = 0;
  MIEN_EGL(eglChooseConfig)(display, needs, &config, 1, &configs);
  MIEN_EGL(eglBindAPI)(EGL_OPENGL_ES_API);
  display_ = display;
  for (const bool reports_resets : {true, false}) {
    const EGLint wishes[] = {EGL_CONTEXT_MAJOR_VERSION,
                             3,
                             EGL_CONTEXT_MINOR_VERSION,
                             1,
                             reports_resets ? EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT : EGL_NONE,
                             EGL_LOSE_CONTEXT_ON_RESET_EXT,
                             EGL_NONE};
    context_ = MIEN_EGL(eglCreateContext)(display, config, EGL_NO_CONTEXT, wishes);
    reset_status_ = reports_resets ? find<GLenum (*)()>("glGetGraphicsResetStatusEXT") : nullptr;
    if (context_ != EGL_NO_CONTEXT) break;
  }
  if (context_ == EGL_NO_CONTEXT ||
      MIEN_EGL(eglMakeCurrent)(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) == EGL_FALSE) {
    fail(kResource, "{} lacks OpenGL ES 3.1, which has the compute shaders (EGL error {:#x})", driver,
         MIEN_EGL(eglGetError)());
  }

  const auto load = [&]<typename Function>(Function& function, const char* name) {
    function = find<Function>(name);
    if (function == nullptr) fail(kResource, "{} lacks {}", driver, name);
  };
#define MIEN_LOAD(name) load(name, #name);
  MIEN_GL_FUNCTIONS(MIEN_LOAD)
#undef MIEN_LOAD
  const auto text_of = [&](GLenum name) {
    const GLubyte* text = glGetString(name);
    return text != nullptr ? reinterpret_cast<const char*>(text) : "";
  };
  renderer_ = text_of(GL_RENDERER);
  version_ = text_of(GL_VERSION);
  if (!lists(text_of(GL_EXTENSIONS), "GL_EXT_robustness")) reset_status_ = nullptr;
}

void Context::close() {
  if (context_ == EGL_NO_CONTEXT) return;
  MIEN_EGL(eglMakeCurrent)(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  MIEN_EGL(eglDestroyContext)(display_, std::exchange(context_, EGL_NO_CONTEXT));
  MIEN_EGL(eglReleaseThread)();
}

bool Context::is_software() const {
  return std::ranges::any_of(std::array{"llvmpipe", "softpipe", "SwiftShader", "Software", "Basic Render"},
                             [&](const char* name) { return renderer_.find(name) != std::string::npos; });
}

std::int64_t Context::integer(GLenum name) const {
  GLint64 value = 0;
  glGetInteger64v(name, &value);
  return value;
}

void Context::check() {
  const GLenum error = glGetError();
  is_lost_ =
      is_lost_ || error == kContextLost || (reset_status_ != nullptr && reset_status_() != GL_NO_ERROR);
  if (is_lost_)
    fail(kResource,
         "the OpenGL ES context was lost, as when the GPU is reset or removed; start again, or use --device "
         "cpu");
  if (error == GL_OUT_OF_MEMORY) throw compute::OutOfMemory("the GPU's memory has run out");
  if (error != GL_NO_ERROR) fail(kResource, "{} reports the OpenGL ES error {:#x}", renderer_, error);
}

}  // namespace mien::gles

#undef MIEN_EGL
