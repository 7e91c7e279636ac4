#include "output/result_printer.h"

#include <fmt/core.h>

namespace mien::cli {

std::unique_ptr<Writer> make_writer(const Options& options, OutputFields fields,
                                    std::span<const Picture> pictures, Console& console) {
  for (const std::filesystem::path& model : options.engine.attributes)
    fields.attributes.push_back(model.stem());
  switch (options.format) {
    case Format::kJson: return make_json_writer(fields, console);
    case Format::kCsv: return make_csv_writer(fields, console);
    case Format::kTable: break;
  }
  return make_table_writer(fields, pictures, console);
}

ResultPrinter::ResultPrinter(const Inputs& inputs, const OutputFields& fields, const Options& options,
                             Console& console)
    : inputs_(inputs),
      console_(console),
      writer_(make_writer(options, fields, inputs.pictures(), console)),
      errors_(inputs.errors()) {
  if (!options.draw.empty() && !inputs.pictures().empty()) drawer_.emplace(inputs, options, console);
}

void ResultPrinter::add(Result result) {
  const std::size_t index = result.photo.index;
  const std::string& file = inputs_.pictures()[index].name();
  report_input_errors_up_to(index);
  if (result.photo.error.empty()) {
    ++successes_;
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
  return failures_ == 0 && all_drawn ? Status::kAllDone : Status::kSomeFailed;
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
