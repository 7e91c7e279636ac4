// Stockham's FFT of all the lines in kPoints shared values. In a pass each thread takes 16 values into
// registers, and puts them back in a new order: radix 4 while it can, and then radix 2. Twiddles come from a
// table, since a mobile GPU's sine may be good to only 11 bits.

layout(std430, binding = 1) readonly buffer Twiddles { vec2 twiddles[]; };  // A whole turn, anticlockwise.

SHARED(vec2, 8, points, kPoints);

const int kOwn = kPoints / kGroup;

vec2 times(vec2 a, vec2 b) { return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

// Point i of a line is at i * pitch: 1 for lines that follow each other, kPoints / size for interleaved ones.
// Returns the start of a butterfly's line, and the butterfly's index within that line.
ivec2 butterfly(int index, int size, int radix, int pitch) {
  int each = size / radix;
  return pitch == 1 ? ivec2(index / each * size, index % each) : ivec2(index % pitch, index / pitch);
}

// `sense` is the sign of the exponent.
void transform_lines(int size, int pitch, float sense) {
  vec2 held[kOwn];
  int done = 1;
  for (; done * 4 <= size; done *= 4) {
    meet();
    for (int b = 0; b < kOwn / 4; ++b) {
      ivec2 at = butterfly(b * kGroup + lane(), size, 4, pitch);
      for (int i = 0; i < 4; ++i) held[4 * b + i] = points[at.x + (at.y + i * (size / 4)) * pitch];
    }
    meet();
    for (int b = 0; b < kOwn / 4; ++b) {
      ivec2 at = butterfly(b * kGroup + lane(), size, 4, pitch);
      int phase = at.y & (done - 1);
      int angle = phase * (kPoints / 4 / done);
      vec2 v0 = held[4 * b];
      vec2 v1 = times(held[4 * b + 1], twiddles[angle] * vec2(1, sense));
      vec2 v2 = times(held[4 * b + 2], twiddles[2 * angle] * vec2(1, sense));
      vec2 v3 = times(held[4 * b + 3], twiddles[3 * angle] * vec2(1, sense));
      vec2 turned = (v1 - v3).yx * vec2(-sense, sense);
      int first = at.x + ((at.y - phase) * 4 + phase) * pitch;
      points[first] = v0 + v2 + (v1 + v3);
      points[first + done * pitch] = v0 - v2 + turned;
      points[first + 2 * done * pitch] = v0 + v2 - (v1 + v3);
      points[first + 3 * done * pitch] = v0 - v2 - turned;
    }
  }
  meet();
  if (done < size) {  // Each pair goes back where it was.
    for (int b = 0; b < kOwn / 2; ++b) {
      ivec2 at = butterfly(b * kGroup + lane(), size, 2, pitch);
      int first = at.x + at.y * pitch;
      vec2 v0 = points[first];
      vec2 v1 = times(points[first + done * pitch], twiddles[at.y * (kPoints / size)] * vec2(1, sense));
      points[first] = v0 + v1;
      points[first + done * pitch] = v0 - v1;
    }
  }
  meet();
}
