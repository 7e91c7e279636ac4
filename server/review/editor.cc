#include "review/editor.h"

#include "fail.h"
#include "review/plan_values.h"
#include "text.h"

namespace mien::server {
namespace {

/// Beside the output, also if that is a folder.
std::filesystem::path default_plan(const std::filesystem::path& output) {
  std::filesystem::path path = output.lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  if (path.filename() == "." || path.filename() == "..") path = weakly_canonical(absolute(path));
  return path += ".plan.json";
}

std::int64_t milliseconds_now() {
  using namespace std::chrono;
  return duration_cast<milliseconds>(system_clock::now().time_since_epoch()).count();
}

}  // namespace

Editor::Editor(const cli::Options& options, Log& log)
    : log_(log),
      input_(options.operands[0]),
      output_(options.operands[1]),
      engine_(options.engine),
      redaction_(cli::redaction_of(options)),
      started_(milliseconds_now()),
      revision_(started_) {
  engine_.notice = [&log](const std::string& message) { log.notice(message); };
  if (redaction_.blur.plan.empty()) redaction_.blur.plan = default_plan(output_);
  if (redaction_.photos) {
    for (const cli::InputError& error : redaction_.photos->errors())
      log.error(fmt::format("{}: {}", error.file, cli::without_file_prefix(error.cause, error.file)));
    if (redaction_.photos->pictures().empty()) cli::fail("{}: there is no photo to review", input_);
  }
  std::error_code ignored;
  has_plan_ = exists(redaction_.blur.plan, ignored);
  set_status(has_plan_ ? "opening" : "analysing");
  export_status_.set("none");
}

bool Editor::open(const std::stop_token& stop, const std::function<void()>& on_progress) {
  BlurOptions blur = redaction_.blur;
  blur.progress = [this, stop, on_progress](std::int64_t done, std::int64_t total) {
    if (stop.stop_requested()) cli::fail("stopped");
    on_progress();
    status_.set_progress(done, total);
    if (total > 0) log_.progress(std::min(done, total), total);
  };
  try {
    if (redaction_.photos) {
      review_.emplace(redaction_.photos->pictures(), redaction_.outputs, blur, engine_);
    } else {
      review_.emplace(redaction_.video.value(), redaction_.outputs[0], blur, engine_);
    }
    return true;
  } catch (const std::exception& error) {
    // Ctrl-C also ends ffmpeg, whose failure may come first.
    if (stop.stop_requested()) {
      log_.notice("stopped before the editor was ready");
      return false;
    }
    set_status("failed", error.what());
    throw;
  }
}

void Editor::publish_ready() {
  const std::shared_ptr<const RedactionPlan> plan = review().plan();
  for (const RedactionPlan::Source& source : plan->sources) {
    if (source.sha256.empty())
      log_.error(fmt::format("{}: it could not be read, and gets no copy", source.name));
  }
  if (has_plan_) {
    log_.notice(
        fmt::format("carrying on with {}, which decides who is covered, and how. Delete it to start anew.",
                    redaction_.blur.plan.native()));
  }
  log_.notice(fmt::format("{}: {}, and {} to check", input_,
                          cli::counted(plan->tracks.size(), "track", "tracks"),
                          cli::counted(plan->doubts.size(), "moment", "moments")));
  events_.publish("plan", Value::object({{"revision", Value::integer(revision_)}}));
  set_status("ready");
}

void Editor::close() {
  stop_export();
  log_.notice(fmt::format("the edits are in {}; the same command carries on", redaction_.blur.plan.native()));
}

void Editor::set_status(std::string state, std::string_view error) {
  status_.set(std::move(state), {{"started", Value::integer(started_)},
                                 {"input", Value::text(input_)},
                                 {"output", Value::text(output_)},
                                 {"plan", Value::text(redaction_.blur.plan.native())},
                                 {"error", Value::text_or_null(error)}});
}

void Editor::edit(const std::function<void(Review&)>& change) {
  const std::lock_guard lock(edit_mutex_);
  change(review_.value());
  events_.publish("plan", Value::object({{"revision", Value::integer(++revision_)}}));
}

void Editor::start_export() {
  const std::lock_guard lock(export_mutex_);
  if (export_status_.state() == "running") refuse(409, "an export is running already");
  export_status_.set("running");
  exporter_ = std::jthread([this](const std::stop_token& stop) { run_export(stop, revision_); });
}

void Editor::stop_export() {
  const std::lock_guard lock(export_mutex_);
  exporter_ = {};
}

void Editor::run_export(const std::stop_token& stop, std::int64_t revision) {
  try {
    const std::vector<Doubt> visible = review().render([&](std::int64_t done, std::int64_t total) {
      if (stop.stop_requested()) cli::fail("stopped");
      export_status_.set_progress(done, total);
    });
    log_.notice(fmt::format("{} is written; {}", output_,
                            visible.empty()
                                ? "no face was found to show by mistake"
                                : cli::counted(visible.size(), "face still shows", "faces still show")));
    export_status_.set(
        "done", {{"revision", Value::integer(revision)}, {"visible", Value::array(visible, doubt_value)}});
  } catch (const std::exception& error) {
    if (stop.stop_requested()) return export_status_.set("none");
    log_.error(error.what());
    export_status_.set("failed", {{"error", Value::text(error.what())}});
  }
}

}  // namespace mien::server
