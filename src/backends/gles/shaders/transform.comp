// One half of a 2D FFT. A group takes kPoints / SIZE neighbouring rows, or with COLUMNS, columns.

#include "fourier.glsl"

layout(std430, binding = 0) buffer Values { vec2 values[]; };

uniform int width;
uniform float direction;

#ifdef COLUMNS
const int kPitch = kPoints / SIZE;
int place_of(int point) {
  int column = group() * kPitch;
  return (column / width * SIZE + point / kPitch) * width + column % width + point % kPitch;
}
#else
const int kPitch = 1;
int place_of(int point) { return group() * kPoints + point; }
#endif

void main() {
  for (int i = 0; i < kOwn; ++i) points[i * kGroup + lane()] = values[starts[0] / 8 + place_of(i * kGroup + lane())];
  transform_lines(SIZE, kPitch, direction);
  for (int i = 0; i < kOwn; ++i) values[starts[0] / 8 + place_of(i * kGroup + lane())] = points[i * kGroup + lane()];
}
