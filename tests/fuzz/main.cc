// libFuzzer's entry points. MIEN_FUZZ_TARGET chooses the parser.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>

#include "fuzz/targets.h"
#include "mien/error.h"

namespace mien::fuzz {
namespace {

using Target = void (*)(Bytes);

Target chosen_target() {
  static const Target target = [] {
    const std::map<std::string_view, Target> targets = {{"bmp", bmp},
                                                        {"cascade", cascade},
                                                        {"espdl", espdl},
                                                        {"form", form},
                                                        {"jpeg", jpeg},
                                                        {"list", list},
                                                        {"metadata", metadata},
                                                        {"npy", npy},
                                                        {"onnx", onnx},
                                                        {"picasa", picasa},
                                                        {"plan", plan},
                                                        {"pnm", pnm},
                                                        {"safetensors", safetensors},
                                                        {"tflite", tflite},
                                                        {"vcard", vcard},
                                                        {"xmp", xmp},
                                                        {"y4m", y4m}};
    const char* name = std::getenv("MIEN_FUZZ_TARGET");
    require(name != nullptr && targets.contains(name), "MIEN_FUZZ_TARGET names a target");
    return targets.at(name);
  }();
  return target;
}

}  // namespace

void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

}  // namespace mien::fuzz

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    mien::fuzz::chosen_target()({data, size});
  } catch (const mien::Error&) {
    // A refusal is a right answer.
  }
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed) {
  if (mien::fuzz::chosen_target() != mien::fuzz::onnx || seed % 4 == 0)
    return LLVMFuzzerMutate(data, size, room);
  const std::string changed = mien::fuzz::mutate_message({data, data + size}, seed);
  return changed.size() > room ? size : std::ranges::copy(changed, data).out - data;
}

std::size_t LLVMFuzzerCustomCrossOver(const char* first, std::size_t first_size, const char* second,
                                      std::size_t second_size, char* out, std::size_t room, unsigned seed) {
  if (mien::fuzz::chosen_target() != mien::fuzz::onnx || seed % 7 > 1) return 0;
  const std::string both = mien::fuzz::chain_networks({first, first_size}, {second, second_size}, seed);
  return both.size() > room ? 0 : std::ranges::copy(both, out).out - out;
}
}
// NOLINTEND(readability-identifier-naming)
