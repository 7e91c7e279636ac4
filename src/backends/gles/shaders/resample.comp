// The picture operations of compute/pixels.h and compute/subspace.h: SHRINK, CUT, WARP, or GREY faces.
// A thread makes one grey pixel, or four of RGB, which fill three words.

#include "picture.glsl"

struct Job {
  ivec3 picture;
  int taps;
  float transform[8];
};

layout(std430, binding = 1) buffer Targets { uint targets[]; };
layout(std430, binding = 2) readonly buffer Jobs { Job jobs[]; };

uniform ivec2 size;

ivec3 picture;
int taps;
vec3 across;
vec3 down;

void take_job(int job) {
  picture = jobs[job].picture;
  taps = jobs[job].taps;
  across = vec3(jobs[job].transform[0], jobs[job].transform[1], jobs[job].transform[2]);
  down = vec3(jobs[job].transform[3], jobs[job].transform[4], jobs[job].transform[5]);
}

vec2 source_of(ivec2 pixel, int tap) {
  vec2 at = vec2(pixel) + (vec2(tap % taps, tap / taps) + 0.5) / float(taps) - 0.5;
  return vec2(across.x * at.x + across.y * at.y + across.z, down.x * at.x + down.y * at.y + down.z);
}

uvec3 rgb_or_black(ivec2 pixel) {
  if (any(greaterThanEqual(uvec2(pixel), uvec2(picture.yz)))) return uvec3(0);
  return rgb_at(picture, pixel);
}

#ifdef GREY
float luma(int x, int y) { return dot(vec3(rgb_at(picture, ivec2(x, y))), vec3(299, 587, 114)); }
float blend(float first, float second, float share) { return first + (second - first) * share; }

void main() {
  if (item() >= items) return;
  take_job(item() / size.x / size.y);
  ivec2 pixel = ivec2(item() % size.x, item() / size.x % size.y);
  float sum = 0.;
  for (int tap = 0; tap < taps * taps; ++tap) {
    vec2 at = clamp(source_of(pixel, tap), vec2(0), vec2(picture.yz - 1));
    ivec2 low = ivec2(at);
    ivec2 high = min(low + 1, picture.yz - 1);
    vec2 share = at - vec2(low);
    sum += blend(blend(luma(low.x, low.y), luma(high.x, low.y), share.x),
                 blend(luma(low.x, high.y), luma(high.x, high.y), share.x), share.y) / 1000.;
  }
  targets[starts[1] / 4 + item()] = floatBitsToUint(sum / float(taps * taps));
}
#else
uvec3 colour_of(ivec2 pixel) {
#if defined(SHRINK)
  uvec3 sum = uvec3(taps * taps / 2);
  for (int tap = 0; tap < taps * taps; ++tap)
    sum += rgb_at(picture, min(pixel * taps + ivec2(tap % taps, tap / taps), picture.yz - 1));
  return sum / uint(taps * taps);
#elif defined(CUT)
  return rgb_or_black(pixel + ivec2(across.z, down.z));
#else
  vec3 sum = vec3(0);
  for (int tap = 0; tap < taps * taps; ++tap) {
    vec2 at = clamp(source_of(pixel, tap), vec2(-2), vec2(picture.yz));
    vec2 share = at - floor(at);
    for (int corner = 0; corner < 4; ++corner) {
      ivec2 side = ivec2(corner % 2, corner / 2);
      vec2 weights = mix(1. - share, share, bvec2(side));
      sum += weights.x * weights.y * vec3(rgb_or_black(ivec2(floor(at)) + side));
    }
  }
  return uvec3(sum / float(taps * taps) + 0.5);
#endif
}

void main() {
  if (item() >= items) return;
  int threads = (size.x * size.y + 3) / 4;
  int job = item() / threads;
  int first = item() % threads * 4;
  int count = min(size.x * size.y - first, 4);
  take_job(job);
  uvec4 colours = uvec4(0);
  for (int p = 0; p < count; ++p) {
    uvec3 rgb = colour_of(ivec2((first + p) % size.x, (first + p) / size.x));
    colours[p] = rgb.r | rgb.g << 8 | rgb.b << 16;
  }
  uvec3 words = colours.xyz >> uvec3(0, 8, 16) | colours.yzw << uvec3(24, 16, 8);
  int at = starts[1] + (job * size.x * size.y + first) * 3;
  if (count == 4 && at % 4 == 0) {
    for (int word = 0; word < 3; ++word) targets[at / 4 + word] = words[word];
    return;
  }
  for (int index = 0; index < count * 3; ++index, ++at) {  // These share their words with other threads.
    atomicAnd(targets[at / 4], ~(255u << at % 4 * 8));
    atomicOr(targets[at / 4], bitfieldExtract(words[index / 4], index % 4 * 8, 8) << at % 4 * 8);
  }
}
#endif
