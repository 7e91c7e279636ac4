// One face's Gabor features by FFT. Part of subspace_kernels.cc.
//
// Each lane of a vector holds a transform of its own, so nothing is shuffled: neighbouring columns or rows in
// the forward transform, and a scale's orientations in the inverse. Every fourth value of a response is the
// inverse transform of its spectrum folded (aliased) to a quarter of the size on each axis. So the product
// with a filter is taken only within its band and folded as it is computed, and no full-size response exists.
// Speed is limited by loads and stores in the L1 cache. It differs from direct convolution by rounding, and
// by the tails that GaborPlan leaves out.

namespace gabor = compute::gabor;

using Octet = hn::CappedTag<float, gabor::kOrientations>;
using Part = hn::Vec<Octet>;
constexpr int kTransforms = static_cast<int>(hn::MaxLanes(Octet()));

struct Complexes {
  Part real;
  Part imaginary;
};

/// The values of kTransforms transforms. Write them through `input`; the results are in natural order.
template <int kSize>
struct Line {
  Complexes values[kSize];

  HWY_INLINE void clear() {
    for (Complexes& value : values) value = {hn::Zero(Octet()), hn::Zero(Octet())};
  }

  /// The index wraps around.
  HWY_INLINE Complexes& input(const GaborPlan& plan, int index) {
    return values[plan.reversed[(index & (kSize - 1))] / (GaborPlan::kGrid.height / kSize)];
  }

  /// A Cooley-Tukey FFT, in place. kSign is the sign of the exponent.
  template <int kSign>
  HWY_INLINE void transform(const GaborPlan& plan) {
    for (int half = 1; half < kSize; half *= 2) {
      for (int j = 0; j < half; ++j) {
        const std::complex<float> twiddle = plan.twiddles[j * (GaborPlan::kGrid.height / 2 / half)];
        const Part cosine = hn::Set(Octet(), twiddle.real());
        const Part sine = hn::Set(Octet(), kSign * twiddle.imag());
        for (int i = j; i < kSize; i += 2 * half) {
          const Complexes& b = values[i + half];
          const Part real = hn::NegMulAdd(b.imaginary, sine, hn::Mul(b.real, cosine));
          const Part imaginary = hn::MulAdd(b.real, sine, hn::Mul(b.imaginary, cosine));
          const Part a_real = values[i].real;
          const Part a_imaginary = values[i].imaginary;
          values[i] = {hn::Add(a_real, real), hn::Add(a_imaginary, imaginary)};
          values[i + half] = {hn::Sub(a_real, real), hn::Sub(a_imaginary, imaginary)};
        }
      }
    }
  }
};

/// The face is shifted so that the first cell's centre is the grid's origin.
inline void transform_face(const GaborPlan& plan, const float* face, GaborScratch& scratch) {
  constexpr Size kGrid = GaborPlan::kGrid;
  // Summing differences from the first pixel makes a flat face exactly zero.
  Vector sum = zero();
  for (int i = 0; i < gabor::kPixels; i += kLanes)
    sum = hn::Add(sum, hn::Sub(load(face + i), splat(face[0])));
  const Part mean = hn::Set(Octet(), face[0] + total(sum) / gabor::kPixels);

  for (int x = 0; x < gabor::kFace.width; x += kTransforms) {
    Line<kGrid.height> line;
    line.clear();
    for (int y = 0; y < gabor::kFace.height; ++y) {
      line.input(plan, y - gabor::kCellCentre).real =
          hn::Sub(hn::LoadU(Octet(), &face[y * gabor::kFace.width + x]), mean);
    }
    line.transform<-1>(plan);
    for (int row = 0; row < GaborPlan::kRows; ++row) {
      const Complexes& value = line.values[(GaborPlan::kFirstRow + row) & (kGrid.height - 1)];
      float lanes[2][kTransforms];
      hn::StoreU(value.real, Octet(), lanes[0]);
      hn::StoreU(value.imaginary, Octet(), lanes[1]);
      MIEN_UNROLL for (int lane = 0; lane < kTransforms; ++lane) {
        scratch.columns[0][x + lane][row] = lanes[0][lane];
        scratch.columns[1][x + lane][row] = lanes[1][lane];
      }
    }
  }
  for (int row = 0; row < GaborPlan::kRows; row += kTransforms) {
    Line<kGrid.width> line;
    line.clear();
    for (int x = 0; x < gabor::kFace.width; ++x) {
      line.input(plan, x - gabor::kCellCentre) = {hn::LoadU(Octet(), &scratch.columns[0][x][row]),
                                                  hn::LoadU(Octet(), &scratch.columns[1][x][row])};
    }
    line.transform<-1>(plan);
    for (int column = 0; column < kGrid.width; ++column) {
      hn::StoreU(line.values[column].real, Octet(), &scratch.spectrum[0][column][row]);
      hn::StoreU(line.values[column].imaginary, Octet(), &scratch.spectrum[1][column][row]);
    }
  }
}

/// The features of kTransforms orientations of one scale.
inline void respond(const GaborPlan& plan, const GaborScratch& scratch, int scale, int orientation,
                    float* features) {
  constexpr Size kFolded = {GaborPlan::kGrid.width / gabor::kCell, GaborPlan::kGrid.height / gabor::kCell};
  const GaborPlan::Band& across = plan.across[scale];
  const GaborPlan::Band& down = plan.down[scale];
  const int height = down.last - down.first + 1;
  const float* down_gains = &down.gains[orientation];

  Line<kFolded.width> rows[gabor::kCells.height];
  for (int fold = across.first; fold < across.first + kFolded.width; ++fold) {
    Line<kFolded.height> line;
    line.clear();
    for (int u = fold; u <= across.last; u += kFolded.width) {
      const Part gain =
          hn::LoadU(Octet(), &across.gains[(u - across.first) * gabor::kOrientations + orientation]);
      const int column = u & (GaborPlan::kGrid.width - 1);
      const float* real = &scratch.spectrum[0][column][down.first - GaborPlan::kFirstRow];
      const float* imaginary = &scratch.spectrum[1][column][down.first - GaborPlan::kFirstRow];
      for (int v = 0; v < height; ++v) {
        const Part weight = hn::Mul(gain, hn::LoadU(Octet(), &down_gains[v * gabor::kOrientations]));
        Complexes& sum = line.input(plan, down.first + v);
        sum = {hn::MulAdd(weight, hn::Set(Octet(), real[v]), sum.real),
               hn::MulAdd(weight, hn::Set(Octet(), imaginary[v]), sum.imaginary)};
      }
    }
    if (fold <= across.last) line.transform<1>(plan);
    for (int row = 0; row < gabor::kCells.height; ++row) rows[row].input(plan, fold) = line.values[row];
  }
  for (int row = 0; row < gabor::kCells.height; ++row) {
    rows[row].transform<1>(plan);
    for (int column = 0; column < gabor::kCells.width; ++column) {
      const Complexes& value = rows[row].values[column];
      const Part power = hn::MulAdd(value.real, value.real, hn::Mul(value.imaginary, value.imaginary));
      hn::StoreU(hn::Sqrt(hn::Sqrt(power)), Octet(),
                 &features[gabor::cell_offset(column, row) + scale * gabor::kOrientations + orientation]);
    }
  }
}

inline void gabor_features(const GaborPlan& plan, const float* face, GaborScratch& scratch, float* features) {
  transform_face(plan, face, scratch);
  for (int scale = 0; scale < gabor::kScales; ++scale) {
    for (int orientation = 0; orientation < gabor::kOrientations; orientation += kTransforms)
      respond(plan, scratch, scale, orientation, features);
  }
}
