#pragma once

#include <cstdint>
#include <random>
#include <vector>

namespace mien::test {

/// Seeded numbers for property tests.
class Random {
 public:
  explicit Random(int seed) : engine_(seed) {}

  int between(int low, int high) { return std::uniform_int_distribution(low, high)(engine_); }
  float uniform(float low, float high) { return std::uniform_real_distribution(low, high)(engine_); }
  bool chance(float probability) { return uniform(0, 1) < probability; }
  int one_of(const std::vector<int>& choices) {
    return choices[between(0, static_cast<int>(choices.size()) - 1)];
  }

  /// Evenly spread between -limit and limit.
  std::vector<float> floats(std::size_t count, float limit = 1) {
    std::vector<float> values(count);
    for (float& value : values) value = uniform(-limit, limit);
    return values;
  }

  /// From 0 up to `end`.
  std::vector<int> ints(std::size_t count, int end) {
    std::vector<int> values(count);
    for (int& value : values) value = between(0, end - 1);
    return values;
  }

  std::vector<std::uint8_t> bytes(std::size_t count) {
    std::vector<std::uint8_t> values(count);
    for (std::uint8_t& value : values) value = static_cast<std::uint8_t>(engine_());
    return values;
  }

 private:
  std::mt19937 engine_;
};

}  // namespace mien::test
