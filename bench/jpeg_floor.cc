// The floor for work on JPEG files: libjpeg-turbo decodes them from memory into buffers that it reuses.
// Usage: mien_bench_jpeg_floor THREADS FILE... It prints the seconds.

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <thread>
#include <vector>

// This needs <cstdio> first.
#include <jpeglib.h>

#include "base/file.h"
#include "media/image/decode.h"

namespace {

void decode(const std::vector<std::uint8_t>& file, std::vector<JSAMPLE>& pixels) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct info{.err = jpeg_std_error(&errors)};
  jpeg_create_decompress(&info);
  jpeg_mem_src(&info, file.data(), file.size());
  jpeg_read_header(&info, TRUE);
  jpeg_start_decompress(&info);
  const std::size_t row_bytes = std::size_t{info.output_width} * info.output_components;
  pixels.resize(row_bytes * info.output_height);
  std::vector<JSAMPROW> rows;
  for (std::size_t y = 0; y < info.output_height; ++y) rows.push_back(&pixels[y * row_bytes]);
  while (info.output_scanline < info.output_height)
    jpeg_read_scanlines(&info, &rows[info.output_scanline], info.output_height - info.output_scanline);
  jpeg_destroy_decompress(&info);
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 3) return 2;
  std::vector<std::vector<std::uint8_t>> files;
  for (int i = 2; i < count; ++i)
    files.push_back(mien::read_file(arguments[i], mien::media::kMaxPictureBytes));
  const auto start = std::chrono::steady_clock::now();
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(std::atoi(arguments[1]));
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      std::vector<JSAMPLE> pixels;
      for (std::size_t i = next++; i < files.size(); i = next++) decode(files[i], pixels);
    });
  }
  threads.clear();
  fmt::print("{}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
