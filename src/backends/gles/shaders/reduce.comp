// A team has no more members than there are terms.

#include "elements.glsl"
#include "team.glsl"

uniform int terms;
uniform int term_axis_count;
uniform ivec4 term_axes[kMaxAxes];

vec4 combine(vec4 a, vec4 b) { return vec4(apply(a.x, b.x)); }

float term_at(int first, int index) {
  for (int axis = 0; axis < term_axis_count; ++axis) {
    first += index % term_axes[axis].w * term_axes[axis].y * element_bytes[1];
    index /= term_axes[axis].w;
  }
  return first_at(first);
}

void main() {
#if TEAM == 1
  if (item() >= items) return;
#endif
  ivec3 at = places_at(team());
  float result = term_at(at[1], member());
  for (int term = member() + TEAM; term < terms; term += TEAM) result = apply(result, term_at(at[1], term));
  result = combine_team(vec4(result)).x;
  if (member() == 0) store(result, at[0]);
}
