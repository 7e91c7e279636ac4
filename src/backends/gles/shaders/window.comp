// Any window over one channel: a DEPTHWISE convolution, a MAXIMUM, or else an average.

#include "maps.glsl"
#include "team.glsl"

uniform ivec4 counted;  // The columns and rows that an average counts: from xy, and before zw.

#ifdef MAXIMUM
#define kNothing uintBitsToFloat(0xFF800000u)
vec4 combine(vec4 a, vec4 b) { return max(a, b); }
#else
#define kNothing 0.
vec4 combine(vec4 a, vec4 b) { return a + b; }
#endif

// How many taps lie before `edge`.
ivec2 taps_before(ivec2 edge, ivec2 corner) {
  return min((max(edge - corner, 0) + dilation - 1) / dilation, kernel);
}

void main() {
#if TEAM == 1
  if (item() >= items) return;
#endif
  int quad = team() % to.z;
  int pixel = team() / to.z;
  ivec3 position = position_of(pixel);
  ivec2 corner = position.xy * stride - padding;
  vec4 result = vec4(kNothing);
  for (int tap = member(); tap < kernel.x * kernel.y; tap += TEAM) {
    ivec2 at = corner + ivec2(tap % kernel.x, tap / kernel.x) * dilation;
    if (!is_inside(at)) continue;
    vec4 value = load(place_of(at, position.z) + quad);
#ifdef DEPTHWISE
    value *= table[(2 + tap) * to.z + quad];
#endif
    result = combine(result, value);
  }
  result = combine_team(result);
  if (member() > 0) return;
#if defined(DEPTHWISE)
  finish_convolution(result, pixel, quad);
#elif defined(MAXIMUM)
  store(result, team());
#else
  ivec2 taps = taps_before(counted.zw, corner) - taps_before(counted.xy, corner);
  store(result / float(taps.x * taps.y), team());
#endif
}
