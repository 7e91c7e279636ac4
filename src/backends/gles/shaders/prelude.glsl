// Starts every shader, after the host's definitions. Shaders stay within the minimum limits of OpenGL ES 3.1:
// 128 threads in a group, 4 buffers, and 16 KiB of shared memory.

precision highp float;
precision highp int;

layout(local_size_x = kGroup) in;

// A shader's one shared array, which fails to compile if it is too large.
#define SHARED(type, bytes, name, count) shared type name[(bytes) * (count) <= kSharedBytes ? (count) : -1]

uniform ivec4 starts;  // Where the data starts in each buffer, in bytes. 0 for an aligned address.
uniform int first_group;
uniform int items;

int lane() { return int(gl_LocalInvocationID.x); }
int group() { return first_group + int(gl_WorkGroupID.x); }
int item() { return group() * kGroup + lane(); }

void meet() {
  memoryBarrierShared();
  barrier();
}

// Unlike clamp, it propagates NaN.
vec4 bounded(vec4 value, vec2 range) {
  value = mix(value, range.xxxx, lessThan(value, range.xxxx));
  return mix(value, range.yyyy, greaterThan(value, range.yyyy));
}
