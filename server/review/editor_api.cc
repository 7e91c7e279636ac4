#include "review/editor_api.h"

#include <algorithm>

#include "http/openapi.h"
#include "review/plan_values.h"

namespace mien::server {
namespace {

// Frames, thumbnails and the plan each have a lane, so that stepping never waits for the others.
constexpr Lane kFrameLane = Lane::kPictures;
constexpr Lane kThumbnailLane = Lane::kFiles;
constexpr Lane kPlanLane = Lane::kGallery;

Box box_in(const Json& arguments) {
  const Json& box = arguments.at("box");
  return {box[0].get<float>(), box[1].get<float>(), box[2].get<float>(), box[3].get<float>()};
}

/// `look`, with what the arguments give in its place.
RedactionPlan::Look changed_look(RedactionPlan::Look look, const Json& arguments) {
  const auto index_of = [&](const char* key, const auto& names) {
    return std::ranges::find(names, arguments.at(key).get<std::string>()) - names.begin();
  };
  if (arguments.contains("style")) look.style = static_cast<CoverStyle>(index_of("style", kStyleNames));
  if (arguments.contains("shape")) look.shape = static_cast<CoverShape>(index_of("shape", kShapeNames));
  look.soft_edge = arguments.value("soft_edge", look.soft_edge);
  look.margin = arguments.value("margin", look.margin);
  return look;
}

Members current_plan(const Editor& editor) {
  // The revision is read first. If an edit comes between, its event makes the page ask again.
  const std::int64_t revision = editor.revision();
  Members members = plan_members(*editor.review().plan());
  members.emplace_back("revision", Value::integer(revision));
  members.emplace_back("can_undo", Value::boolean(editor.review().can_undo()));
  return members;
}

void add_operation(Operations& operations, const char* name, Lane lane,
                   const std::function<Response(const Json&)>& run) {
  operations[name] = {lane, [run](Request& /*request*/, const Json& arguments) { return run(arguments); }};
}

void add_readings(Operations& operations, const Editor& editor) {
  add_operation(operations, "get_source", kPlanLane, [&](const Json& /*arguments*/) {
    return json_response(source_value(*editor.review().plan(), editor.review().pixel_aspect()));
  });
  add_operation(operations, "get_plan", kPlanLane,
                [&](const Json& /*arguments*/) { return json_response(current_plan(editor)); });
  add_operation(operations, "get_frame", kPlanLane, [&](const Json& arguments) {
    return json_response(frame_value(*editor.review().plan(), arguments.at("frame")));
  });
  add_operation(operations, "get_picture", kFrameLane, [&](const Json& arguments) {
    return picture_response(
        editor.review().picture(arguments.at("frame"), arguments.at("covered"), arguments.at("size")));
  });
  add_operation(operations, "get_thumbnail", kThumbnailLane, [&](const Json& arguments) {
    return picture_response(editor.review().thumbnail(arguments.at("track"), arguments.at("size")));
  });
}

void add_edits(Operations& operations, Editor& editor) {
  const auto add = [&](const char* name, void (*change)(Review&, const Json&)) {
    add_operation(operations, name, kPlanLane, [&editor, change](const Json& arguments) {
      editor.edit([&](Review& review) { change(review, arguments); });
      return json_response(current_plan(editor));
    });
  };
  add("cover", [](Review& review, const Json& arguments) {
    review.set_covered(arguments.at("track"), arguments.at("covered"));
  });
  add("move", [](Review& review, const Json& arguments) {
    review.move(arguments.at("track"), arguments.at("frame"), box_in(arguments),
                arguments.value("follow", false));
  });
  add("trim", [](Review& review, const Json& arguments) {
    review.trim(arguments.at("track"), arguments.at("first_frame"), arguments.at("last_frame"));
  });
  add("delete", [](Review& review, const Json& arguments) { review.remove(arguments.at("track")); });
  add("look", [](Review& review, const Json& arguments) {
    review.set_look(changed_look(review.plan()->look, arguments));
  });
  add("undo", [](Review& review, const Json& /*arguments*/) { review.undo(); });
  add_operation(operations, "draw", kPlanLane, [&editor](const Json& arguments) {
    int track = 0;
    editor.edit([&](Review& review) { track = review.draw(arguments.at("frame"), box_in(arguments)); });
    Members members = current_plan(editor);
    members.emplace_back("track", Value::integer(track));
    return json_response(members);
  });
}

void add_jobs(Operations& operations, Editor& editor) {
  add_operation(operations, "events", Lane::kAtOnce,
                [&](const Json& /*arguments*/) { return editor.events().subscribe(); });
  add_operation(operations, "get_status", Lane::kAtOnce,
                [&](const Json& /*arguments*/) { return json_response(editor.status()); });
  add_operation(operations, "get_export", Lane::kAtOnce,
                [&](const Json& /*arguments*/) { return json_response(editor.export_status()); });
  add_operation(operations, "start_export", kPlanLane, [&](const Json& /*arguments*/) {
    editor.start_export();
    return json_response(editor.export_status());
  });
  add_operation(operations, "stop_export", kPlanLane, [&](const Json& /*arguments*/) {
    editor.stop_export();
    return json_response(editor.export_status());
  });
}

}  // namespace

void add_editor_api(Routes& routes, Editor& editor, const Access& access) {
  Operations operations = {{"log_in", log_in_operation(access)}};
  add_readings(operations, editor);
  add_edits(operations, editor);
  add_jobs(operations, editor);
  add_documented_routes(routes, "/mien/v1/review.json", std::move(operations));
}

}  // namespace mien::server
