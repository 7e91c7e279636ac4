// A group changes one row in place: STRETCH (min-max), NORMALISE (unit length), or else it subtracts the
// mean.

#define TEAM kGroup
#include "team.glsl"

layout(std430, binding = 0) buffer Rows { float rows[]; };
layout(std430, binding = 1) readonly buffer Mean { float mean[]; };

uniform int dimensions;

vec4 combine(vec4 a, vec4 b) { return vec4(min(a.x, b.x), max(a.y, b.y), a.z + b.z, 0); }

void main() {
  int row = starts[0] / 4 + group() * dimensions;
#if defined(STRETCH) || defined(NORMALISE)
  vec4 facts = vec4(rows[row], rows[row], 0, 0);
  for (int d = lane(); d < dimensions; d += kGroup) {
    float value = rows[row + d];
    facts = combine(facts, vec4(value, value, value * value, 0));
  }
  facts = combine_team(facts);
#ifdef STRETCH
  float base = facts.x;
  float range = facts.y - facts.x;
#else
  float base = 0.;
  float range = sqrt(facts.z);
#endif
  for (int d = lane(); d < dimensions; d += kGroup) rows[row + d] = range > 0. ? (rows[row + d] - base) / range : 0.;
#else
  for (int d = lane(); d < dimensions; d += kGroup) rows[row + d] -= mean[starts[1] / 4 + d];
#endif
}
