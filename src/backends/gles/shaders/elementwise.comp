#include "elements.glsl"

uniform vec2 bounds;

void main() {
  if (item() >= items) return;
  ivec3 at = places_at(item());
  store(bounded(vec4(apply(first_at(at[1]), second_at(at[2]))), bounds).x, at[0]);
}
