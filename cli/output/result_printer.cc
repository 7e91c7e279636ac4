#include "output/result_printer.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <future>
#include <thread>

#include "mien/error.h"
#include "output/draw_plan.h"

namespace mien::cli {

Result result_of(Enrollment outcome) {
  return {{outcome.index, outcome.width, outcome.height, {std::move(outcome.face)}, std::move(outcome.error)},
          outcome.id,
          outcome.added};
}

std::unique_ptr<Writer> make_writer(const Options& options, OutputFields fields,
                                    std::span<const Picture> pictures, Console& console) {
  for (const std::filesystem::path& model : options.engine.attributes)
    fields.attributes.push_back(model.stem());
  // A command line that names no preset keeps the columns that programs rely on.
  fields.quality =
      options.engine.preset && (fields.embedding || fields.identity || fields.enrollment || fields.stored);
  fields.liveness = options.engine.liveness;
  fields.mesh = options.engine.mesh;
  fields.crop = !options.crops.empty();
  switch (options.format) {
    case Format::kJson: return make_json_writer(fields, console);
    case Format::kCsv: return make_csv_writer(fields, console);
    case Format::kTable: break;
  }
  return make_table_writer(fields, pictures, console);
}

/// Writes the labelled copies for --draw, on several threads, since each is decoded and encoded.
class ResultPrinter::Drawer {
 public:
  Drawer(const Inputs& inputs, const Options& options, Console& console)
      : inputs_(inputs),
        console_(console),
        paths_(plan_drawing(inputs, options.draw, options.engine)),
        threads_(count_threads(options.engine.compute.threads)) {}

  /// Starts on the copy of one input. A failure is reported later.
  void draw(std::size_t index, std::vector<Face> faces) {
    if (running_.size() == threads_) finish_oldest();
    const auto policy = threads_ == 1 ? std::launch::deferred : std::launch::async;
    running_.push_back(std::async(policy, [this, index, faces = std::move(faces)] {
      const std::filesystem::path path = paths_[index];
      make_folder(path.parent_path());
      draw_faces(inputs_.pictures()[index], faces, path, /*force=*/true);  // plan_drawing checked it.
    }));
  }

  /// Waits for every copy, and returns whether all were written.
  bool finish() {
    while (!running_.empty()) finish_oldest();
    return all_written_;
  }

 private:
  static std::size_t count_threads(int wanted) {
    const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
    return wanted == 0 ? cores : std::min<std::size_t>(wanted, cores);
  }

  void finish_oldest() {
    try {
      running_.front().get();
    } catch (const Error& error) {
      console_.error(error.what());
      all_written_ = false;
    }
    running_.pop_front();
  }

  const Inputs& inputs_;
  Console& console_;
  std::vector<std::string> paths_;
  std::size_t threads_;
  std::deque<std::future<void>> running_;
  bool all_written_ = true;
};

ResultPrinter::ResultPrinter(const Inputs& inputs, const OutputFields& fields, const Options& options,
                             Console& console)
    : inputs_(inputs),
      console_(console),
      writer_(make_writer(options, fields, inputs.pictures(), console)),
      errors_(inputs.errors()) {
  if (inputs.pictures().empty()) return;
  if (!options.crops.empty())
    crop_prefixes_ = plan_crops(inputs, options.crops, options.draw, options.engine);
  if (!options.draw.empty()) drawer_ = std::make_unique<Drawer>(inputs, options, console);
}

ResultPrinter::~ResultPrinter() = default;

void ResultPrinter::add(Result result) {
  const std::size_t index = result.photo.index;
  const std::string& file = inputs_.pictures()[index].name();
  report_input_errors_up_to(index);
  if (result.photo.error.empty()) {
    ++successes_;
    if (!crop_prefixes_.empty() && !result.photo.faces.empty()) save_crops(result);
    writer_->write(file, result);
    if (drawer_) drawer_->draw(index, std::move(result.photo.faces));
  } else {
    add_failure(file, result.photo.error);
  }
  console_.progress(index + 1, inputs_.pictures().size());
}

PhotoSink ResultPrinter::sink() {
  return [this](Photo photo) { add({std::move(photo)}); };
}

Status ResultPrinter::finish() {
  report_input_errors_up_to(inputs_.pictures().size());
  writer_->finish();
  const bool all_drawn = !drawer_ || drawer_->finish();
  if (successes_ == 0) return Status::kNothingDone;
  return failures_ == 0 && all_drawn && all_crops_saved_ ? Status::kAllDone : Status::kSomeFailed;
}

void ResultPrinter::save_crops(Result& result) {
  const std::filesystem::path prefix = crop_prefixes_[result.photo.index];
  try {
    make_folder(prefix.parent_path());
    result.crops = write_crops(result.photo.faces, prefix, /*force=*/true);  // plan_crops checked them.
  } catch (const Error& error) {
    console_.error(error.what());
    all_crops_saved_ = false;
  }
}

void ResultPrinter::report_input_errors_up_to(std::size_t position) {
  for (; !errors_.empty() && errors_.front().position <= position; errors_ = errors_.subspan(1)) {
    add_failure(errors_.front().file, errors_.front().cause);
  }
}

void ResultPrinter::add_failure(std::string_view file, std::string_view cause) {
  ++failures_;
  console_.error(fmt::format("{}: {}", file, cause));
  writer_->write_error(file, cause);
}

}  // namespace mien::cli
