// The command's readers, which take a path. They work in the current folder.

#include <algorithm>
#include <fstream>

#include "csv_reader.h"
#include "fuzz/targets.h"
#include "labelled_inputs.h"
#include "npy/npy.h"

namespace mien::fuzz {
namespace {

bool may_leave_folder(const std::string& path) {
  return path.starts_with('/') || path.starts_with('\\') || path.find("..") != std::string::npos;
}

}  // namespace

std::string saved(const std::string& name, Bytes bytes) {
  std::remove(name.c_str());  // Cutting a file short would wait for the disk.
  std::ofstream(name, std::ios::binary).write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  return name;
}

void npy(Bytes bytes) {
  const Tensor tensor = cli::read_npy(saved("input.npy", bytes));
  std::size_t count = 1;
  for (const std::int64_t length : tensor.shape) count *= length;
  require(tensor.values.size() == count, "the values fill the shape");
}

void list(Bytes bytes) {
  const std::string path = saved("input.csv", bytes);
  for (const cli::CsvRecord& record : cli::read_csv(path)) {
    if (std::ranges::any_of(record.fields, may_leave_folder)) return;
  }
  for (const int label_field : {0, 2}) {
    cli::Inputs inputs;
    cli::add_labelled(path, label_field, inputs);
  }
}

}  // namespace mien::fuzz
