// A level of the pyramid is cut into tiles, each with integral images of its own: planes of sums, squares and
// tilted sums, whose rows all have one length.

struct Tile {
  ivec3 picture;
  int stride;     // From a window to the next.
  ivec2 taps;     // Where the taps of its columns and rows start.
  ivec2 size;     // In pixels.
  ivec2 windows;
  ivec2 verdicts;  // The index of its first window's verdict, and the row pitch.
};

layout(std430, binding = 1) readonly buffer Tiles { Tile tiles[]; };
layout(std430, binding = 2) buffer Integrals { uint integrals[]; };

uniform int pitch;
uniform int plane;
uniform int planes;
