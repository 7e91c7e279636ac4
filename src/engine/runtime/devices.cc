#include "engine/runtime/devices.h"

#include <dlfcn.h>
#include <tbb/info.h>

#include <fstream>
#include <optional>

#include "backends/cpu/cpu.h"
#include "backends/reference/reference.h"
#include "base/error.h"
#include "base/text.h"
#include "mien/system.h"

namespace mien::engine {
namespace {

std::optional<int> cuda_index(std::string_view name) {
  if (name == "cuda") return 0;
  if (!name.starts_with("cuda:")) return std::nullopt;
  const std::optional<int> index = parse_number<int>(name.substr(name.find(':') + 1));
  return index && *index >= 0 ? index : std::nullopt;
}

/// The folder of the library. For a program that links it statically, the lib folder beside the program's.
std::filesystem::path module_folder() {
  Dl_info library{};
  const bool found = dladdr(reinterpret_cast<void*>(&cuda_index), &library) != 0;
  if (found &&
      std::filesystem::path(library.dli_fname).filename().string().find(".so") != std::string::npos) {
    return std::filesystem::absolute(library.dli_fname).parent_path();
  }
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / "lib";
}

/// Modules stay loaded: the objects that they make may outlive any one engine.
const compute::Module& load_module(const char* file, std::string_view kind) {
  const std::filesystem::path path = module_folder() / file;
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored))
    fail(kResource, "this build has no {} module ({} is missing)", kind, path.string());
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "mien_module_v1") : nullptr;
  if (entry == nullptr) fail(kResource, "the {} module cannot be loaded ({})", kind, dlerror());
  const compute::Module& module = *reinterpret_cast<const compute::Module* (*)()>(entry)();
  if (module.version != version())
    fail(kResource, "{} belongs to mien {}, not {}", path.string(), module.version, version());
  return module;
}

const compute::Module& load_cuda_module() { return load_module("libmien_cuda.so", "CUDA"); }

std::shared_ptr<compute::Device> open_gles() { return load_module("libmien_gles.so", "OpenGL ES").open(0); }

}  // namespace

void check_device_name(const std::string& name) {
  if (name != "auto" && name != "cpu" && name != "gles" && name != "reference" && !cuda_index(name)) {
    fail("there is no device '{}'; choose auto, cpu, cuda, cuda:N, gles or reference", name);
  }
}

std::shared_ptr<compute::Device> open_device(const std::string& name) {
  check_device_name(name);
  if (const auto index = cuda_index(name)) {
    return with_context(name + " cannot be used", [&] { return load_cuda_module().open(*index); });
  }
  if (name == "gles") return with_context("gles cannot be used", open_gles);
  return name == "reference" ? reference::open_device() : cpu::open_device();
}

bool has_nvidia_gpu() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && (*visible == '\0' || *visible == '-')) return false;
  std::error_code error;
  for (std::filesystem::directory_iterator next("/sys/bus/pci/devices", error), end; !error && next != end;
       next.increment(error)) {
    std::string vendor;
    std::string kind;
    std::ifstream(next->path() / "vendor") >> vendor;
    std::ifstream(next->path() / "class") >> kind;
    if (vendor == "0x10de" && kind.starts_with("0x03")) return true;
  }
  // The GPU of a Jetson, or of Linux under Windows, is on no PCI bus. Its driver shows it.
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  return driver != nullptr && dlclose(driver) == 0;
}

void fetch_from_gpu(int index, const void* source, std::span<std::byte> target) {
  load_cuda_module().fetch(index, source, target);
}

std::string describe_device(const compute::Device& device) {
  const auto remark = [](std::string_view effect, const std::string& cause) {
    return cause.empty() ? "" : fmt::format("; {} on the CPU: {}", effect, cause);
  };
  return device.description() + remark("training runs", device.why_no_training()) +
         remark("particles are tracked", device.why_no_particles()) +
         remark("video is decoded", device.why_no_video_decoder()) +
         remark("JPEGs are decoded", device.why_no_jpegs());
}

}  // namespace mien::engine

namespace mien {

std::string version() { return MIEN_VERSION; }

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices = {
      {"cpu", true,
       fmt::format("{}, {} threads", cpu::open_device()->description(), tbb::info::default_concurrency())}};
  const auto add_or_explain = [&](const std::string& name, const auto& add) {
    try {
      add();
    } catch (const Error& error) {
      devices.push_back({name, false, error.what()});
    }
  };
  add_or_explain("cuda", [&] {
    const compute::Module& module = engine::load_cuda_module();
    for (int index = 0; index < module.count_devices(); ++index) {
      const std::string name = fmt::format("cuda:{}", index);
      add_or_explain(name, [&] {
        devices.push_back({name, true, engine::describe_device(*module.open(index))});
      });
    }
  });
  add_or_explain("gles", [&] {
    devices.push_back({"gles", true, engine::describe_device(*engine::open_gles())});
  });
  devices.push_back({"reference", true, reference::open_device()->description()});
  return devices;
}

}  // namespace mien
