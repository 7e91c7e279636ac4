// Compares every left row with every right row, by the dot product or by the L1 or L2 distance. A group takes
// kLefts by kRights of them, which pass through shared memory kDepth values at a time. With few left rows it
// is memory-bound. Each sum is taken in one order, wherever its rows lie.

layout(std430, binding = 0) readonly buffer Lefts { float lefts[]; };
layout(std430, binding = 1) readonly buffer Rights { float rights[]; };
layout(std430, binding = 2) writeonly buffer Results { float results[]; };

uniform ivec2 counts;   // Of left and right rows.
uniform ivec3 pitches;  // From a row to the next, in each buffer.
uniform int dimensions;
uniform float gain;

const int kQuads = 8;
const int kDepth = 4 * kQuads;
const int kPitch = kQuads + 1;  // Keeps neighbouring rows in different banks.
const int kOwn = kLefts * kRights / kGroup;
SHARED(vec4, 16, tile, (kLefts + kRights) * kPitch);

// Zero beyond a row's end.
#define QUAD(values, row, d)                                                                      \
  mix(vec4(0), vec4(values[row + min(d, dimensions - 1)], values[row + min(d + 1, dimensions - 1)],    \
                    values[row + min(d + 2, dimensions - 1)], values[row + min(d + 3, dimensions - 1)]), \
      lessThan(d + ivec4(0, 1, 2, 3), ivec4(dimensions)))

float terms_of(vec4 a, vec4 b) {
#if defined(L1)
  return dot(abs(a - b), vec4(1));
#elif defined(L2)
  return dot(a - b, a - b);
#else
  return dot(a, b);
#endif
}

void main() {
  int across = (counts.x + kLefts - 1) / kLefts;
  ivec2 first = ivec2(group() % across * kLefts, group() / across * kRights);
  int own_left = lane() / kRights * kOwn;
  int own_right = lane() % kRights;
  float sums[kOwn];
  for (int i = 0; i < kOwn; ++i) sums[i] = 0.;

  for (int start = 0; start < dimensions; start += kDepth) {
    int quad = lane() % kQuads;
    int d = start + 4 * quad;
    for (int turn = 0; turn < kLefts * kQuads / kGroup; ++turn) {
      int index = turn * (kGroup / kQuads) + lane() / kQuads;
      int row = starts[0] / 4 + min(first.x + index, counts.x - 1) * pitches.x;
      tile[index * kPitch + quad] = QUAD(lefts, row, d);
    }
    for (int turn = 0; turn < kRights * kQuads / kGroup; ++turn) {
      int index = turn * (kGroup / kQuads) + lane() / kQuads;
      int row = starts[1] / 4 + min(first.y + index, counts.y - 1) * pitches.y;
      tile[(kLefts + index) * kPitch + quad] = QUAD(rights, row, d);
    }
    meet();
    for (int q = 0; q < kQuads; ++q) {
      vec4 right = tile[(kLefts + own_right) * kPitch + q];
      for (int i = 0; i < kOwn; ++i) sums[i] += terms_of(tile[(own_left + i) * kPitch + q], right);
    }
    meet();
  }

  for (int i = 0; i < kOwn; ++i) {
    ivec2 at = first + ivec2(own_left + i, own_right);
#if defined(L1)
    float result = 1. - sums[i];
#elif defined(L2)
    float result = 1. - sqrt(sums[i]);
#else
    float result = gain * sums[i];
#endif
    if (all(lessThan(at, counts))) results[starts[2] / 4 + at.x * pitches.z + at.y] = result;
  }
}
