// compute::decode_anchor for one grid, a thread for each anchor.

struct Candidate {
  int picture;
  int grid;
  int anchor;
  float score;
  float box[4];
  float landmarks[10];
};

layout(std430, binding = 0) readonly buffer Outputs { float outputs[]; };
layout(std430, binding = 1) buffer List {
  int count;
  Candidate found[];
};

uniform int grid;
uniform ivec4 shape;   // Stride, columns, anchors, and anchors in a cell.
uniform ivec4 places;  // Offsets of the scores, objectness, boxes and landmarks.
uniform float min_score;
uniform int capacity;

float value_at(int at) { return outputs[starts[0] / 4 + at]; }
vec2 pair_at(int at) { return vec2(value_at(at), value_at(at + 1)); }

void main() {
  if (item() >= items) return;
  bool centred = places.y >= 0;
  float score = value_at(places.x + item());
  if (centred) score *= value_at(places.y + item());
  if (centred && score < 0.) return;
  if (centred) score = sqrt(score);
  if (isnan(score) || score < min_score) return;
  int slot = atomicAdd(count, 1);
  if (slot >= capacity) return;

  int anchor = item() % shape.z;
  int cell = anchor / shape.w;
  float stride = float(shape.x);
  vec2 origin = vec2(cell % shape.y, cell / shape.y) * stride;
  vec2 first = pair_at(places.z + item() * 4);
  vec2 second = pair_at(places.z + item() * 4 + 2);
  vec2 size = (centred ? exp(second) : first + second) * stride;
  vec4 box = vec4(centred ? origin + first * stride - size / 2. : origin - first * stride, size);
  found[slot].picture = item() / shape.z;
  found[slot].grid = grid;
  found[slot].anchor = anchor;
  found[slot].score = score;
  for (int i = 0; i < 4; ++i) found[slot].box[i] = box[i];
  for (int i = 0; i < 10; ++i) found[slot].landmarks[i] = origin[i % 2] + value_at(places.w + item() * 10 + i) * stride;
}
