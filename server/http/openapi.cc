// Checks requests against the part of JSON Schema that our documents use.

#include "http/openapi.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "http/static_files.h"

namespace mien::server {
namespace {

bool has_type(const Json& value, const std::string& type) {
  if (type == "integer") return value.is_number() && std::trunc(value.get<double>()) == value.get<double>();
  return type == value.type_name();
}

void check(const Json& value, const Json& schema, const std::string& name);

void check_members(const Json& object, const Json& schema) {
  const Json& properties = schema.at("properties");
  for (const auto& [key, member] : object.items()) {
    if (!properties.contains(key)) refuse(400, "this route takes nothing named '{}'", key);
    check(member, properties.at(key), key);
  }
  for (const Json& key : schema.value("required", Json::array())) {
    if (!object.contains(key.get<std::string>())) refuse(400, "{} is missing", key.get<std::string>());
  }
}

void check(const Json& value, const Json& schema, const std::string& name) {
  const std::string type = schema.at("type");
  if (!has_type(value, type)) refuse(400, "{} must be of the type {}", name, type);
  const auto check_range = [&](double given, const char* least, const char* most, std::string_view unit) {
    if (schema.contains(least) && given < schema.at(least).get<double>())
      refuse(400, "{} must be at least {}{}", name, schema.at(least).dump(), unit);
    if (schema.contains(most) && given > schema.at(most).get<double>())
      refuse(400, "{} must be at most {}{}", name, schema.at(most).dump(), unit);
  };
  if (value.is_number()) check_range(value.get<double>(), "minimum", "maximum", "");
  if (value.is_string() && schema.contains("minLength") && value.get_ref<const std::string&>().empty())
    refuse(400, "{} is empty", name);
  if (const auto choices = schema.find("enum");
      choices != schema.end() && std::find(choices->begin(), choices->end(), value) == choices->end())
    refuse(400, "{} must be one of {}", name, choices->dump());
  if (value.is_object()) check_members(value, schema);
  if (!value.is_array()) return;
  check_range(static_cast<double>(value.size()), "minItems", "maxItems", " items long");
  for (const Json& item : value) check(item, schema.at("items"), "each of " + name);
}

/// Text that is not of the type stays text, and so fails the check.
Json from_text(const std::string& text, const Json& schema) {
  const std::string type = schema.at("type");
  if (type == "boolean" && (text == "true" || text == "false")) return text == "true";
  if (const auto whole = parse_number<std::int64_t>(text); whole && type == "integer") return *whole;
  if (const auto real = parse_number<double>(text); real && std::isfinite(*real) && type == "number")
    return *real;
  return text;
}

/// Takes a request's arguments for one operation.
class ArgumentReader {
 public:
  ArgumentReader(const Json& document, const Json& operation) {
    for (const Json& listed : operation.value("parameters", Json::array())) {
      const Json& parameter =
          listed.contains("$ref")
              ? document.at(Json::json_pointer(listed.at("$ref").get<std::string>().substr(1)))
              : listed;
      const std::string name = parameter.at("name");
      const Json& schema = parameters_["properties"][name] = parameter.at("schema");
      if (parameter.value("required", false)) parameters_["required"].push_back(name);
      if (schema.contains("default")) defaults_[name] = schema.at("default");
    }
    body_ = operation.value(Json::json_pointer("/requestBody/content/application~1json/schema"), Json());
  }

  Json read(const Request& request) const {
    Json arguments = Json::object();
    for (const Fields* fields : {&request.path_values, &request.query}) {
      for (const auto& [name, text] : *fields) add_parameter(arguments, name, text);
    }
    for (const Part& part : request.parts) {
      if (parameters_.at("properties").contains(part.name))
        add_parameter(arguments, part.name, std::string(as_text(part.bytes)));
    }
    check_members(arguments, parameters_);
    for (const auto& [name, value] : defaults_.items()) arguments.emplace(name, value);
    if (body_.is_null()) return arguments;
    const Json body = parse_json(as_text(request.body));
    check(body, body_, "the body");
    arguments.update(body);
    return arguments;
  }

 private:
  void add_parameter(Json& arguments, const std::string& name, const std::string& text) const {
    const Json& known = parameters_.at("properties");
    if (!known.contains(name)) refuse(400, "this route has no parameter '{}'", name);
    const Json& schema = known.at(name);
    if (schema.contains("items")) return arguments[name].push_back(from_text(text, schema.at("items")));
    if (!arguments.emplace(name, from_text(text, schema)).second) refuse(400, "{} is given twice", name);
  }

  Json parameters_ = {{"properties", Json::object()}};  // As the schema of one object.
  Json defaults_ = Json::object();
  Json body_;  // Null unless the body is JSON.
};

}  // namespace

Operation log_in_operation(const Access& access) {
  return {Lane::kAtOnce, [&access](Request& request, const Json& /*arguments*/) {
            Response response = json_response(Members{{"status", Value::text("logged in")}});
            response.headers.emplace_back("Set-Cookie", access.cookie_for(request));
            return response;
          }};
}

void add_documented_routes(Routes& routes, std::string_view document_path, Operations operations) {
  const std::span<const StaticFile> files = static_files();
  const std::string_view text = std::ranges::find(files, document_path, &StaticFile::path)->text;
  operations["openapi"] = {Lane::kAtOnce, [text](Request& /*request*/, const Json& /*arguments*/) {
                             return Response{.type = "application/json", .body = std::string(text)};
                           }};
  const Json document = Json::parse(text);
  const std::string prefix = document.at("servers").at(0).at("url");
  for (const auto& [path, methods] : document.at("paths").items()) {
    for (const auto& [method, described] : methods.items()) {
      const Operation& operation = operations.at(described.at("operationId"));
      routes.add({.method = method == "get" ? "GET" : "POST",
                  .pattern = prefix + path,
                  .lane = operation.lane,
                  .handle = [reader = ArgumentReader(document, described), run = operation.run](
                                Request& request) { return run(request, reader.read(request)); },
                  .needs_key = !described.contains("security"),
                  .body = Body::kBytes});
    }
  }
}

}  // namespace mien::server
