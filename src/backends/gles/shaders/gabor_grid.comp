// A group copies one face, minus its mean, onto the FFT's grid of zeros. The first cell's centre is the
// origin.

#define TEAM kGroup
#include "team.glsl"

layout(std430, binding = 0) readonly buffer Faces { float faces[]; };
layout(std430, binding = 1) writeonly buffer Grids { vec2 grids[]; };

vec4 combine(vec4 a, vec4 b) { return a + b; }

void main() {
  int face = starts[0] / 4 + group() * kFace.x * kFace.y;
  float sum = 0.;  // Of differences from the first pixel, so that a flat face is exactly zero.
  for (int i = lane(); i < kFace.x * kFace.y; i += kGroup) sum += faces[face + i] - faces[face];
  float mean = faces[face] + combine_team(vec4(sum)).x / float(kFace.x * kFace.y);
  for (int i = lane(); i < kGrid.x * kGrid.y; i += kGroup) {
    ivec2 at = (ivec2(i % kGrid.x, i / kGrid.x) + kCellCentre) % kGrid;
    float value = 0.;
    if (all(lessThan(at, kFace))) value = faces[face + at.y * kFace.x + at.x] - mean;
    grids[starts[1] / 8 + group() * kGrid.x * kGrid.y + i] = vec2(value, 0);
  }
}
