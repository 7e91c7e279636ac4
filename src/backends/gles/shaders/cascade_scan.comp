// A thread takes one window through the stages, and writes two bits: kRejectedAtOnce or kPassed. Neighbouring
// windows read neighbouring words. Speed is limited by the few windows that pass many stages.

#include "cascade_tiles.glsl"
#include "contrast.glsl"

// The stages, the trees' roots and the nodes, which are compute::PlacedHaar or with LBP, PlacedLbp.
layout(std430, binding = 0) readonly buffer Cascade { ivec4 cascade[]; };
layout(std430, binding = 3) buffer Verdicts { uint verdicts[]; };

uniform ivec2 window;
uniform int stages;
uniform int first_root;
uniform int first_node;

int origin;

uint box(ivec4 corners) {
  corners += origin;
  return integrals[corners.x] - integrals[corners.y] - integrals[corners.z] + integrals[corners.w];
}

#ifdef LBP
const int kNodeSize = 7;

bool goes_left(int node) {
  uint cells[9];
  for (int i = 0; i < 9; ++i) {
    ivec4 upper = cascade[node + i / 3];
    ivec4 lower = cascade[node + i / 3 + 1];
    cells[i] = box(ivec4(upper[i % 3], upper[i % 3 + 1], lower[i % 3], lower[i % 3 + 1]));
  }
  const int kClockwise[8] = int[8](0, 1, 2, 5, 8, 7, 6, 3);
  int pattern = 0;
  for (int i = 0; i < 8; ++i) pattern = 2 * pattern + int(cells[kClockwise[i]] >= cells[4]);
  ivec4 words = cascade[node + 4 + pattern / 128];
  return (words[pattern / 32 % 4] >> pattern % 32 & 1) != 0;
}
#else
const int kNodeSize = 5;
float contrast;

bool goes_left(int node) {
  vec4 numbers = intBitsToFloat(cascade[node + 3]);  // Three weights and the threshold.
  float feature = numbers.x * float(box(cascade[node])) + numbers.y * float(box(cascade[node + 1]));
  if (numbers.z != 0.) feature += numbers.z * float(box(cascade[node + 2]));
  return feature * contrast < numbers.w;
}
#endif

// Walks all the trees in one loop, which uses less of a software renderer's limit on iterations.
bool passes(ivec4 stage) {
  int votes = 0;
  int within = 0;
  for (int tree = stage.x; tree < stage.y;) {
    int node = first_node + (cascade[first_root + tree].x + within) * kNodeSize;
    ivec4 branches = cascade[node + kNodeSize - 1];
    ivec2 branch = goes_left(node) ? branches.xy : branches.zw;
    within = branch.x;
    votes += within == 0 ? branch.y : 0;
    tree += within == 0 ? 1 : 0;
  }
  return votes >= stage.z;
}

void main() {
  int index = item() / (kTile.x * kTile.y);
  int place = item() % (kTile.x * kTile.y);
  Tile tile = tiles[index];
  if (place >= tile.windows.x * tile.windows.y) return;
  ivec2 at = ivec2(place % tile.windows.x, place / tile.windows.x);
  origin = index * planes * plane + (at.y * pitch + at.x) * tile.stride;
#ifndef LBP
  ivec4 inset = ivec4(1, window.x - 1, 1, window.x - 1) + ivec4(1, 1, window.y - 1, window.y - 1) * pitch;
  contrast = contrast_factor(box(inset), box(inset + plane), uint((window.x - 2) * (window.y - 2)));
  if (contrast == 0.) return;
#endif
  int passed = 0;
  while (passed < stages && passes(cascade[passed])) ++passed;
  if (passed > 0 && passed < stages) return;
  int verdict = tile.verdicts.x + at.y * tile.verdicts.y + at.x;
  atomicOr(verdicts[verdict / 16], (passed == 0 ? kRejectedAtOnce : kPassed) << verdict % 16 * 2);
}
