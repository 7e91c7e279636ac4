// A depthwise 3x3 convolution. A thread takes four channels of PIXELS pixels along a row, whose windows
// overlap, and its neighbours take the next channels. It is memory-bound.

#include "maps.glsl"

const int kSpan = (PIXELS - 1) * STRIDE + 3;

void main() {
  if (item() >= items) return;
  int runs = (to.x + PIXELS - 1) / PIXELS;
  int quad = item() % to.z;
  int left = item() / to.z % runs * PIXELS;
  int line = item() / to.z / runs;
  int image = line / to.y;
  ivec2 corner = ivec2(left, line % to.y) * STRIDE - padding;

  vec4 sums[PIXELS];
  for (int p = 0; p < PIXELS; ++p) sums[p] = vec4(0);
  for (int row = 0; row < 3; ++row) {
    vec4 values[kSpan];
    for (int column = 0; column < kSpan; ++column) {
      ivec2 at = corner + ivec2(column, row);
      vec4 value = load(is_inside(at) ? place_of(at, image) + quad : 0);
      values[column] = is_inside(at) ? value : vec4(0);
    }
    for (int column = 0; column < 3; ++column) {
      vec4 weights = table[(2 + row * 3 + column) * to.z + quad];
      for (int p = 0; p < PIXELS; ++p) sums[p] += values[p * STRIDE + column] * weights;
    }
  }
  for (int p = 0; p < PIXELS; ++p) {
    if (left + p < to.x) finish_convolution(sums[p], line * to.x + left + p, quad);
  }
}
