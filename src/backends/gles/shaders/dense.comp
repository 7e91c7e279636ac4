// A convolution over all channels. A thread keeps 8 outputs of PIXELS neighbouring pixels in registers, and
// its neighbours take the next outputs, so that they share inputs and read adjacent weights. It uses no
// shared memory, which most mobile GPUs only emulate. Speed is limited by the L1 cache. Every output adds its
// terms in one order, wherever it lies in a batch.

#include "maps.glsl"

uniform int depth;  // The quads of input that have weights.

#ifdef SOURCE  // The network's input, read in place: SOURCE is the size of its values.
layout(std430, binding = 0) readonly buffer Source { uint source[]; };
uniform ivec4 channel_places;
uniform ivec3 source_strides;  // Of a pixel, a row and a sample.
uniform vec4 source_scale;
uniform vec4 source_bias;

float value_at(int at) {
#if SOURCE == 1
  at += starts[0];
  return float(bitfieldExtract(source[at >> 2], (at & 3) * 8, 8));
#else
  return uintBitsToFloat(source[starts[0] / 4 + at]);
#endif
}

int locate(ivec2 at, int image) {
  return at.x * source_strides.x + at.y * source_strides.y + image * source_strides.z;
}

vec4 load(int at) {
  ivec4 places = at + channel_places;
  vec4 values = vec4(value_at(places.x), value_at(places.y), value_at(places.z), 0);
#if SOURCE != 1
  values.w = value_at(places.w);
#endif
  return values * source_scale + source_bias;
}
#else
int locate(ivec2 at, int image) { return place_of(at, image); }
#endif

void main() {
  if (item() >= items) return;
  int octets = to.z / 2;
  int octet = item() % octets;
  int first = item() / octets * PIXELS;
  int taps = kernel.x * kernel.y;
  int weight = 2 * to.z + octet / kPanel * taps * depth * 8 * kPanel + octet % kPanel;

  vec4 low[PIXELS];
  vec4 high[PIXELS];
  int places[PIXELS];
  for (int p = 0; p < PIXELS; ++p) low[p] = high[p] = vec4(0);
#ifdef POINTWISE
  for (int p = 0; p < PIXELS; ++p) places[p] = min(first + p, pixels - 1) * from.z;
  {
#else
  ivec3 corners[PIXELS];
  bool inside[PIXELS];
  for (int p = 0; p < PIXELS; ++p)
    corners[p] = position_of(min(first + p, pixels - 1)) * ivec3(stride, 1) - ivec3(padding, 0);
  for (ivec2 tap = ivec2(0); tap.y < kernel.y; tap = tap.x + 1 < kernel.x ? tap + ivec2(1, 0) : ivec2(0, tap.y + 1)) {
    for (int p = 0; p < PIXELS; ++p) {
      ivec2 at = corners[p].xy + tap * dilation;
      inside[p] = is_inside(at);
      places[p] = inside[p] ? locate(at, corners[p].z) : 0;
    }
#endif
    for (int quad = 0; quad < depth; ++quad, weight += 8 * kPanel) {
      vec4 values[PIXELS];
      for (int p = 0; p < PIXELS; ++p) {
        values[p] = load(places[p] + quad);
#ifndef POINTWISE
        values[p] = inside[p] ? values[p] : vec4(0);
#endif
      }
      for (int c = 0; c < 4; ++c) {
        vec4 low_weights = table[weight + 2 * c * kPanel];
        vec4 high_weights = table[weight + (2 * c + 1) * kPanel];
        for (int p = 0; p < PIXELS; ++p) {
          low[p] += values[p][c] * low_weights;
          high[p] += values[p][c] * high_weights;
        }
      }
    }
  }
  for (int p = 0; p < PIXELS; ++p) {
    if (first + p < pixels) {
      finish_convolution(low[p], first + p, 2 * octet);
      finish_convolution(high[p], first + p, 2 * octet + 1);
    }
  }
}
