#include "backends/gles/fourier.h"

#include <complex>

#include "compute/gabor.h"

namespace mien::gles {
namespace {

namespace gabor = compute::gabor;
using Complex = std::complex<float>;

constexpr int kPoints = kSharedBytes / sizeof(Complex);
constexpr int kGridPoints = gabor::kGrid.width * gabor::kGrid.height;
static_assert(kGridPoints == kPoints * gabor::kCell * gabor::kCell);

std::vector<Complex> make_twiddles() {
  std::vector<Complex> twiddles(kPoints);
  for (int i = 0; i < kPoints; ++i) twiddles[i] = std::polar(1., 2 * std::numbers::pi * i / kPoints);
  return twiddles;
}

/// Must match gabor_response.comp.
struct Bank {
  std::array<gabor::Band, gabor::kFilters> bands;
  std::array<int, std::size_t{gabor::kCells.width} * gabor::kCells.height> cell_offsets;
};

Bank make_bank() {
  Bank bank;
  for (int index = 0; index < gabor::kFilters; ++index)
    bank.bands[index] = gabor::band_at(index / gabor::kOrientations, index % gabor::kOrientations);
  for (int cell = 0; cell < std::ssize(bank.cell_offsets); ++cell)
    bank.cell_offsets[cell] = gabor::cell_offset(cell % gabor::kCells.width, cell / gabor::kCells.width);
  return bank;
}

Shader gabor_shader(const char* file) {
  return Shader{file}
      .define("kFace", gabor::kFace.width, gabor::kFace.height)
      .define("kGrid", gabor::kGrid.width, gabor::kGrid.height)
      .define("kCell", gabor::kCell)
      .define("kCellCentre", gabor::kCellCentre)
      .define("kFilters", gabor::kFilters)
      .define("kPoints", kPoints);
}

}  // namespace

Fourier::Fourier(QueueContext& context)
    : context_(context),
      twiddles_(context.gpu.store(make_twiddles())),
      bank_(context.gpu.store<Bank>({make_bank()})) {}

void Fourier::fft2(compute::Address values, int count, Size size, compute::Direction direction) {
  const int points = size.width * size.height;
  const std::size_t bytes = points * sizeof(Complex);
  in_runs(count, context_.gpu.fitting(bytes, count), [&](int first, int own) {
    const auto along = [&](std::string_view lines, int length) {
      return Launch{
          Shader{"transform.comp"}.define(lines).define("SIZE", length).define("kPoints", kPoints),
          std::int64_t{own} * (points / kPoints) * kGroup,
          {Range{values + first * bytes, own * bytes}, {{twiddles_.get()}, kSharedBytes}},
          {{"width", size.width}, {"direction", direction == compute::Direction::kForward ? -1.F : 1.F}}};
    };
    context_.gpu.launch(std::array{along("ROWS", size.width), along("COLUMNS", size.height)});
  });
}

void Fourier::gabor_features(const compute::Matrix& faces, compute::Address features) {
  constexpr int kMostFaces = 256;
  constexpr std::size_t kGridBytes = kGridPoints * sizeof(Complex);
  const compute::Matrix all = {features, faces.count, gabor::kFeatures};
  in_runs(faces.count, context_.gpu.fitting(kGridBytes, kMostFaces), [&](int first, int count) {
    const Range grids = context_.reserve(context_.arena, count * kGridBytes);
    context_.gpu.launch({gabor_shader("gabor_grid.comp"),
                         std::int64_t{kGroup} * count,
                         {range_of(rows_of(faces, first, first + count)), grids}});
    fft2(grids.start, count, gabor::kGrid, compute::Direction::kForward);
    context_.gpu.launch({gabor_shader("gabor_response.comp"),
                         std::int64_t{kGroup} * count * gabor::kFilters,
                         {grids,
                          {{twiddles_.get()}, kSharedBytes},
                          {{bank_.get()}, sizeof(Bank)},
                          range_of(rows_of(all, first, first + count))}});
  });
}

}  // namespace mien::gles
