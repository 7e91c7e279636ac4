#include "redact/plan_file.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "base/charset.h"
#include "base/error.h"
#include "redact/plan.h"

namespace mien::redact {
namespace {

using nlohmann::json;

constexpr std::string_view kPlanFormat = "mien-plan";
constexpr int kPlanVersion = 1;
constexpr std::array kStyleWords = {"blur", "pixelate", "fill"};
constexpr std::array kShapeWords = {"box", "ellipse"};
constexpr std::array kDoubtWords = {"unseen", "faint", "uncertain", "visible"};

/// Writes a JSON array, with `indent` before each element.
template <typename Elements, typename Write>
void write_list(std::string& text, const Elements& elements, std::string_view indent, const Write& write) {
  text += '[';
  for (const auto& element : elements) {
    text += indent;
    write(element);
    text += ',';
  }
  if (text.back() == ',') text.pop_back();
  text += ']';
}

std::array<int, 4> numbers_of(const Box& box) {
  return {static_cast<int>(box.x), static_cast<int>(box.y), static_cast<int>(box.width),
          static_cast<int>(box.height)};
}

std::string source_text(const RedactionPlan::Source& source) {
  return fmt::format(R"({{"name": {}, "sha256": "{}", "width": {}, "height": {}}})",
                     json(source.name).dump(-1, ' ', false, json::error_handler_t::replace), source.sha256,
                     source.width, source.height);
}

void write_track(std::string& text, const RedactionPlan::Track& track) {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, R"({{"id": {}, "covered": {}, "drawn": {}, "best_frame": {}, "clear_frames": )",
                 track.id, track.is_covered, track.is_drawn, track.best_frame);
  std::vector<std::array<std::int64_t, 2>> clear;
  for (const RedactionPlan::Place& place : track.places) {
    if (!place.is_clear) continue;
    if (clear.empty() || clear.back()[1] != place.frame - 1) clear.push_back({place.frame, place.frame});
    clear.back()[1] = place.frame;
  }
  write_list(text, clear, "", [&](const auto& span) { fmt::format_to(out, "[{}, {}]", span[0], span[1]); });
  text += R"(, "boxes": )";
  write_list(text, track.places, "\n   ", [&](const RedactionPlan::Place& place) {
    const auto [x, y, width, height] = numbers_of(place.box);
    fmt::format_to(out, "[{}, {}, {}, {}, {}]", place.frame, x, y, width, height);
  });
  text += '}';
}

/// A JSON object whose members must all be known, so that a misspelt one is not passed over.
class PlanObject {
 public:
  PlanObject(const json& object, std::initializer_list<std::string_view> keys) : object_(object) {
    if (!object.is_object()) fail("it must be an object");
    for (const auto& member : object.items()) {
      if (std::ranges::count(keys, member.key()) == 0)
        fail("it has an unknown member, \"{:.40}\"", member.key());
    }
  }

  bool has(const char* key) const { return object_.contains(key); }

  template <typename Read>
  auto get(const char* key, const Read& read) const {
    if (!has(key)) fail("\"{}\" is missing", key);
    return with_context(fmt::format("\"{}\"", key), [&] { return read(object_.at(key)); });
  }

  /// Leaves `target` as it is if the member is missing.
  template <typename Value, typename Read>
  void get_if(const char* key, Value& target, const Read& read) const {
    if (has(key)) target = static_cast<Value>(get(key, read));
  }

 private:
  const json& object_;
};

// Readers of values.

bool truth(const json& value) {
  if (!value.is_boolean()) fail("it must be true or false");
  return value.get<bool>();
}

std::string text(const json& value) {
  if (!value.is_string()) fail("it must be text");
  return value.get<std::string>();
}

auto real(double least, double most) {
  return [=](const json& value) {
    if (!value.is_number() || !(value.get<double>() >= least && value.get<double>() <= most))
      fail("it must be a number from {} to {}", least, most);
    return value.get<double>();
  };
}

auto whole(std::int64_t least, std::int64_t most) {
  return [=](const json& value) {
    const double number = real(static_cast<double>(least), static_cast<double>(most))(value);
    if (number != std::floor(number)) fail("it must be a whole number");
    return static_cast<std::int64_t>(number);
  };
}

template <std::size_t kCount>
auto word(const std::array<const char*, kCount>& words) {
  return [&words](const json& value) {
    const auto found = std::ranges::find(words, text(value));
    if (found == words.end()) fail("it must be one of {}", fmt::join(words, ", "));
    return found - words.begin();
  };
}

template <typename Read>
auto list(Read read) {
  return [read](const json& value) {
    if (!value.is_array()) fail("it must be a list");
    std::vector<decltype(read(value))> elements;
    try {
      for (const json& element : value) elements.push_back(read(element));
    } catch (const Error& error) {
      fail("item {}: {}", elements.size() + 1, error.what());
    }
    return elements;
  };
}

const json& numbers(const json& value, std::size_t count) {
  if (!value.is_array() || value.size() != count) fail("it must be a list of {} numbers", count);
  return value;
}

/// The last four numbers of a list.
Box box_at_end(const json& values) {
  const auto at = [&](std::size_t from_end) {
    return static_cast<float>(real(-1e9, 1e9)(values[values.size() - from_end]));
  };
  return checked_box({at(4), at(3), at(2), at(1)});
}

RedactionPlan::Source read_source(const json& value) {
  const PlanObject source(value, {"name", "sha256", "width", "height"});
  const std::string digest = source.get("sha256", text);
  if (digest.find_first_not_of("0123456789abcdef") != std::string::npos)
    fail("\"sha256\" must be hexadecimal");
  return {source.get("name", text), digest, static_cast<int>(source.get("width", whole(0, kMaxSide))),
          static_cast<int>(source.get("height", whole(0, kMaxSide)))};
}

RedactionPlan::Look read_look(const json& value) {
  const PlanObject object(value, {"style", "shape", "soft_edge", "margin"});
  RedactionPlan::Look look;
  object.get_if("style", look.style, word(kStyleWords));
  object.get_if("shape", look.shape, word(kShapeWords));
  object.get_if("soft_edge", look.soft_edge, truth);
  object.get_if("margin", look.margin, real(-1e9, 1e9));
  check_look(look);
  return look;
}

RedactionPlan::Track read_track(const json& value, std::int64_t frames) {
  const PlanObject object(value, {"id", "covered", "drawn", "best_frame", "clear_frames", "boxes"});
  const auto frame = [&](const json& number) {
    return with_context("its frame", [&] { return whole(0, frames - 1)(number); });
  };
  RedactionPlan::Track track = {static_cast<int>(object.get("id", whole(1, kMaxTrackId)))};
  object.get_if("covered", track.is_covered, truth);
  object.get_if("drawn", track.is_drawn, truth);
  track.places = object.get("boxes", list([&](const json& row) {
                              return RedactionPlan::Place{frame(numbers(row, 5)[0]), box_at_end(row)};
                            }));
  if (track.places.empty()) fail("\"boxes\" is empty");
  std::ranges::sort(track.places, {}, &RedactionPlan::Place::frame);
  if (const auto twice = std::ranges::adjacent_find(track.places, {}, &RedactionPlan::Place::frame);
      twice != track.places.end())
    fail("it has two boxes in frame {}", twice->frame);
  object.get_if("best_frame", track.best_frame, frame);
  settle_best_frame(track);

  std::vector<std::pair<std::int64_t, std::int64_t>> clear;
  object.get_if("clear_frames", clear, list([&](const json& span) {
                  return std::pair(frame(numbers(span, 2)[0]), frame(span[1]));
                }));
  std::ranges::sort(clear);
  auto span = clear.begin();
  for (RedactionPlan::Place& place : track.places) {
    while (span != clear.end() && span->second < place.frame) ++span;
    place.is_clear = span != clear.end() && span->first <= place.frame;
  }
  return track;
}

Doubt read_doubt(const json& value, const RedactionPlan& plan) {
  const PlanObject object(value, {"doubt", "track", "risk", "frame", "first_frame", "last_frame", "box"});
  const auto frame = whole(0, count_frames(plan) - 1);
  Doubt doubt = {static_cast<Doubt::Kind>(object.get("doubt", word(kDoubtWords))),
                 static_cast<int>(object.get("track", whole(0, kMaxTrackId))),
                 {object.get("first_frame", frame), object.get("last_frame", frame)},
                 static_cast<float>(object.get("risk", real(0, 1))),
                 object.get("frame", frame),
                 object.get("box", [](const json& box) { return box_at_end(numbers(box, 4)); })};
  if (!plan.times.empty()) {
    doubt.moment.start = plan.times[doubt.moment.first_frame];
    doubt.moment.end = plan.times[doubt.moment.last_frame];
  }
  return doubt;
}

json parse_plan(std::string_view bytes) {
  static constexpr int kMaxDepth = 8;
  try {
    return json::parse(decode_text(bytes).text,
                       [](int depth, json::parse_event_t /*event*/, json& /*value*/) {
                         if (depth > kMaxDepth)
                           fail("this is not a plan: it is nested more than {} deep", kMaxDepth);
                         return true;
                       });
  } catch (const json::exception& error) {
    const std::string_view cause = error.what();
    fail("this is not a plan, or it is damaged ({:.160})", cause.substr(cause.find("] ") + 2));
  }
}

}  // namespace

std::string encode_plan(const RedactionPlan& plan) {
  std::string text = fmt::format("{{\"format\": \"{}\", \"version\": {},\n ", kPlanFormat, kPlanVersion);
  const auto out = std::back_inserter(text);
  if (plan.times.empty()) {
    text += R"("photos": )";
    write_list(text, plan.sources, "\n  ",
               [&](const RedactionPlan::Source& source) { text += source_text(source); });
  } else {
    text += R"("video": )" + source_text(plan.sources[0]);
  }
  const RedactionPlan::Look& look = plan.look;
  fmt::format_to(
      out, ",\n \"look\": {{\"style\": \"{}\", \"shape\": \"{}\", \"soft_edge\": {}, \"margin\": {}}},\n",
      kStyleWords.at(static_cast<std::size_t>(look.style)),
      kShapeWords.at(static_cast<std::size_t>(look.shape)), look.soft_edge, look.margin);
  text += R"( "moments": )";
  write_list(text, plan.doubts, "\n  ", [&](const Doubt& doubt) {
    fmt::format_to(
        out,
        R"({{"doubt": "{}", "track": {}, "risk": {}, "frame": {}, "first_frame": {}, "last_frame": {}, "box": [{}]}})",
        kDoubtWords.at(static_cast<std::size_t>(doubt.kind)), doubt.track, doubt.risk, doubt.frame,
        doubt.moment.first_frame, doubt.moment.last_frame, fmt::join(numbers_of(doubt.box), ", "));
  });
  text += ",\n \"tracks\": ";
  write_list(text, plan.tracks, "\n  ", [&](const RedactionPlan::Track& track) { write_track(text, track); });
  if (!plan.times.empty()) fmt::format_to(out, ",\n \"times\": [{}]", fmt::join(plan.times, ", "));
  return text += "}\n";
}

RedactionPlan decode_plan(std::string_view bytes) {
  const json file = parse_plan(bytes);
  if (!file.is_object() || file.value("format", json()) != kPlanFormat)
    fail("this is not a plan from `mien blur --save-plan` or `mien review`");
  if (const json version = file.value("version", json()); version != kPlanVersion)
    fail("the plan has version {:.20}, and this mien reads only version {}", version.dump(), kPlanVersion);
  const PlanObject object(file,
                          {"format", "version", "video", "photos", "look", "moments", "tracks", "times"});
  RedactionPlan plan;
  if (object.has("photos") && !object.has("video")) {
    plan.sources = object.get("photos", list(read_source));
  } else {
    plan.sources = {object.get("video", read_source)};
    plan.times = object.get("times", list(real(-1e9, 1e9)));
    if (plan.times.empty() || !std::ranges::is_sorted(plan.times))
      fail("\"times\" must rise, with one for each frame");
  }
  object.get_if("look", plan.look, read_look);
  plan.tracks =
      object.get("tracks", list([&](const json& track) { return read_track(track, count_frames(plan)); }));
  std::ranges::sort(plan.tracks, {}, &RedactionPlan::Track::id);
  if (const auto twice = std::ranges::adjacent_find(plan.tracks, {}, &RedactionPlan::Track::id);
      twice != plan.tracks.end())
    fail("two tracks have the id {}", twice->id);
  object.get_if("moments", plan.doubts, list([&](const json& doubt) { return read_doubt(doubt, plan); }));
  return plan;
}

}  // namespace mien::redact
