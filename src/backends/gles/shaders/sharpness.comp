// The compute::SharpnessSums of one row of a crop's cells, which fit in 32 bits.

#include "picture.glsl"

layout(std430, binding = 1) writeonly buffer Sums { uvec4 sums[]; };

uniform ivec2 size;
uniform ivec2 cells;
uniform ivec2 corner;
uniform int noise;

int cell_at(ivec3 crop, int x, int y) {
  uint sum = 0u;
  for (int pixel = 0; pixel < 4; ++pixel) sum += rgb_at(crop, ivec2(x + pixel % 2, y + pixel / 2)).g;
  return int(sum);
}

void main() {
  if (item() >= items) return;
  ivec3 crop = ivec3(item() / cells.y * size.x * size.y * 3, size);
  int y = corner.y + item() % cells.y * 2;
  uvec4 total = uvec4(0);
  for (int x = corner.x; x < corner.x + 2 * cells.x; x += 2) {
    int value = cell_at(crop, x, y);
    int laplacian =
        cell_at(crop, x - 2, y) + cell_at(crop, x + 2, y) + cell_at(crop, x, y - 2) + cell_at(crop, x, y + 2) - 4 * value;
    total += uvec4(value, value * value, laplacian * laplacian, abs(laplacian) > noise);
  }
  sums[starts[1] / 16 + item()] = total;
}
