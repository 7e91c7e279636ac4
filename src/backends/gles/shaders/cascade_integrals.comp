// Builds integral images in four passes, a thread for each line: down the COLUMNS as the picture is resized,
// along the ROWS, and for tilted features down the RIGHT and then the left edges of their triangles.

#include "cascade_tiles.glsl"
#include "picture.glsl"

layout(std430, binding = 3) readonly buffer Taps { ivec2 taps[]; };  // A compute::ResizeTap's first and weight.

uniform int lines;  // For each tile.

uint grey_at(ivec3 picture, int x, int y) {
  uvec3 parts = rgb_at(picture, ivec2(x, y)) * kGreyWeights;
  return (parts.r + parts.g + parts.b + (1u << 14)) >> 15;
}

uint blend(uint first, uint second, int weight) { return first * uint(256 - weight) + second * uint(weight); }

uint resized_grey(ivec3 picture, ivec2 column, ivec2 row) {
  ivec2 next = min(ivec2(column.x, row.x) + 1, picture.yz - 1);
  return (blend(blend(grey_at(picture, column.x, row.x), grey_at(picture, column.x, next.y), row.y),
                blend(grey_at(picture, next.x, row.x), grey_at(picture, next.x, next.y), row.y), column.y) +
          (1u << 15)) >> 16;
}

// The sum of the first x pixels of the row above y.
uint row_sum(int base, int x, int y) { return integrals[base + y * pitch + x] - integrals[base + (y - 1) * pitch + x]; }

void main() {
  if (item() >= items) return;
  Tile tile = tiles[item() / lines];
  int base = item() / lines * planes * plane;
  int line = item() % lines;
  uvec2 sums = uvec2(0);
#if defined(COLUMNS)
  if (line > tile.size.x) return;
  for (int y = 0; y <= tile.size.y; ++y) {
    if (line > 0 && y > 0) {
      uint value = resized_grey(tile.picture, taps[tile.taps.x + line - 1], taps[tile.taps.y + y - 1]);
      sums += uvec2(value, value * value);
    }
    integrals[base + y * pitch + line] = sums.x;
    if (planes > 1) integrals[base + plane + y * pitch + line] = sums.y;
  }
#elif defined(ROWS)
  if (line > tile.size.y) return;
  for (int at = base + line * pitch; at <= base + line * pitch + tile.size.x; ++at) {
    integrals[at] = sums.x += integrals[at];
    if (planes > 1) integrals[at + plane] = sums.y += integrals[at + plane];
  }
#elif defined(RIGHT)
  for (int y = 0; y <= min(tile.size.y, line); ++y) {
    int x = line - y;
    if (y > 0) sums.x += row_sum(base, min(x, tile.size.x), y);
    if (x <= tile.size.x) integrals[base + 2 * plane + y * pitch + x] = sums.x;
  }
#else
  for (int y = 1; y <= tile.size.y; ++y) {
    int x = line - tile.size.y + y;
    if (x < 1 || x > tile.size.x) continue;
    sums.x += row_sum(base, x - 1, y);
    integrals[base + 2 * plane + y * pitch + x] -= sums.x;
  }
#endif
}
