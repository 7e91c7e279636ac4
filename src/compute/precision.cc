#include "compute/precision.h"

#include <cmath>

#include "compute/scratch.h"

namespace mien::compute {

double relative_error(std::span<const float> values, std::span<const float> truth) {
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const double difference = static_cast<double>(values[i]) - truth[i];
    error += difference * difference;
    norm += static_cast<double>(truth[i]) * truth[i];
  }
  if (error == 0) return 0;
  const double ratio = std::sqrt(error / norm);
  return std::isnan(ratio) ? INFINITY : ratio;
}

std::vector<float> run_from_host(Queue& queue, const Executable& executable, int samples,
                                 std::span<const std::byte> input) {
  std::vector<float> result(executable.output_floats(samples));
  Scratch on_device;
  Scratch outputs;
  const Address target = outputs.reserve(queue, result.size() * sizeof(float));
  queue.run(executable, samples, on_device.mirror(queue, input), target);
  queue.download(target, std::as_writable_bytes(std::span(result)));
  return result;
}

Precision validate_precision(const Device& device, Queue& queue, const graph::Program& program,
                             Precision wanted, std::span<const std::byte> probe) {
  // The documented limit is 1e-2. The margin is for inputs with larger rounding errors than the probe's.
  constexpr double kProbeTolerance = 7e-3;
  if (wanted != Precision::kAuto || !device.has_reduced_precision()) return wanted;
  const auto exact = device.compile(program, Precision::kFloat32);
  const std::vector<float> truth = run_from_host(queue, *exact, 1, probe);
  const std::vector<float> values = run_from_host(queue, *device.compile(program, wanted), 1, probe);
  for (std::size_t output = 0; output < program.outputs.size(); ++output) {
    const std::size_t start = exact->output_offset(output, 1);
    const std::size_t size = exact->output_offset(output + 1, 1) - start;
    if (relative_error({&values[start], size}, {&truth[start], size}) > kProbeTolerance)
      return Precision::kFloat32;
  }
  return wanted;
}

}  // namespace mien::compute
