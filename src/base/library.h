#pragma once

#include <dlfcn.h>

#include <string_view>

#include "base/error.h"

namespace mien {

/// A shared library that is loaded when first needed, and stays for the life of the process. The wheel's own
/// copy, mien-FILE, comes before the system's.
class Library {
 public:
  /// `advice` ends the message of any error, and says what to install.
  Library(const char* file, std::string_view advice)
      : file_(file), advice_(advice), handle_(dlopen(fmt::format("mien-{}", file).c_str(), kMode)) {
    if (handle_ == nullptr) handle_ = dlopen(file, kMode);
    if (handle_ == nullptr) throw MissingLibrary(fmt::format("{} cannot be loaded. {}", file_, advice_));
  }
  ~Library() { dlclose(handle_); }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  template <typename Function>
  Function* function(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw MissingLibrary(fmt::format("{} lacks {}. {}", file_, name, advice_));
    return reinterpret_cast<Function*>(address);
  }

 private:
  static constexpr int kMode = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;

  std::string_view file_;
  std::string_view advice_;
  void* handle_;
};

}  // namespace mien

/// The function `name` of `library`, with the type that its header declares.
#define MIEN_FUNCTION(library, name) (library).function<decltype(name)>(#name)
