// A group takes one filter of one face. Every fourth value of a response is the inverse transform of its
// spectrum folded (aliased) to a quarter of the size on each axis, which just fills the shared memory. So the
// product with the filter is taken only within its band, and folded as it is computed. The band is moved to
// the origin, which changes only phases. It differs from direct convolution by rounding, and by the tails
// beyond the band.

#include "fourier.glsl"

struct Band {
  vec2 centre;
  vec2 falloff;  // The gain is 2 to the power of this times the squared distance from the centre.
  ivec2 first;
  ivec2 count;
};

layout(std430, binding = 0) readonly buffer Spectra { vec2 spectra[]; };
layout(std430, binding = 2) readonly buffer Bank {
  Band bands[kFilters];
  int cell_offsets[];
};
layout(std430, binding = 3) writeonly buffer Features { float features[]; };

const ivec2 kFolded = kGrid / kCell;
const ivec2 kCells = kFace / kCell;

void main() {
  int face = group() / kFilters;
  Band band = bands[group() % kFilters];
  int spectrum = starts[0] / 8 + face * kGrid.x * kGrid.y;
  for (int point = lane(); point < kPoints; point += kGroup) {
    vec2 sum = vec2(0);
    for (int y = point / kFolded.x; y < band.count.y; y += kFolded.y) {
      for (int x = point % kFolded.x; x < band.count.x; x += kFolded.x) {
        ivec2 bin = band.first + ivec2(x, y);
        vec2 away = vec2(bin) - band.centre;
        bin &= kGrid - 1;
        sum += exp2(dot(away * away, band.falloff)) * spectra[spectrum + bin.y * kGrid.x + bin.x];
      }
    }
    points[point] = sum;
  }
  transform_lines(kFolded.y, kFolded.x, 1.);
  transform_lines(kFolded.x, 1, 1.);
  int first = starts[3] / 4 + face * kCells.x * kCells.y * kFilters + group() % kFilters;
  for (int cell = lane(); cell < kCells.x * kCells.y; cell += kGroup) {
    vec2 response = points[cell / kCells.x * kFolded.x + cell % kCells.x];
    features[first + cell_offsets[cell]] = sqrt(length(response) / float(kGrid.x * kGrid.y));
  }
}
