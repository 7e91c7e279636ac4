// RGB bytes. A picture is its first byte, width and height. Only the rows that are read need be bound, so the
// first byte may lie before the buffer.

layout(std430, binding = 0) readonly buffer Pictures { uint pictures[]; };

uint byte_at(int at) { return bitfieldExtract(pictures[at >> 2], (at & 3) * 8, 8); }

uvec3 rgb_at(ivec3 picture, ivec2 pixel) {
  int at = starts[0] + picture.x + (pixel.y * picture.y + pixel.x) * 3;
  return uvec3(byte_at(at), byte_at(at + 1), byte_at(at + 2));
}
