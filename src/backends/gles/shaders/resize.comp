// The table has a graph::ResizeTap, as floats, for each row and then each column.

#include "maps.glsl"

vec4 blend(vec4 first, vec4 second, float weight) {
  return weight == 0. ? first : first + (second - first) * weight;
}

vec4 along(float y, vec4 column, int image, int quad) {
  return blend(load(place_of(ivec2(column.x, y), image) + quad), load(place_of(ivec2(column.y, y), image) + quad),
               column.z);
}

void main() {
  if (item() >= items) return;
  int quad = item() % to.z;
  ivec3 position = position_of(item() / to.z);
  vec4 row = table[position.y];
  vec4 column = table[to.y + position.x];
  vec4 value = blend(along(row.x, column, position.z, quad), along(row.y, column, position.z, quad), row.z);
  store(with_residual(value, item()), item());
}
