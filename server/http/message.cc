#include "http/message.h"

#include <algorithm>

#include "base/text.h"
#include "http/limits.h"
#include "mien/error.h"

namespace mien::server {
namespace {

int status_for(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::kBadInput: return 422;
    case Error::Kind::kNotFound: return 404;
    case Error::Kind::kConflict: return 409;
    case Error::Kind::kTooLarge: return 413;
    case Error::Kind::kResource: return 503;
    case Error::Kind::kInternal: break;
  }
  return 500;
}

}  // namespace

const std::string* find_field(const Fields& fields, std::string_view name) {
  const auto found =
      std::find_if(fields.rbegin(), fields.rend(), [&](const auto& field) { return field.first == name; });
  return found != fields.rend() ? &found->second : nullptr;
}

std::string Request::header(std::string_view name) const {
  const std::string* value = find_field(headers, name);
  return value != nullptr ? *value : "";
}

std::string Request::media_type() const {
  const std::string type = lower_case(header("content-type"));
  return std::string(trimmed(std::string_view(type).substr(0, type.find(';'))));
}

bool Request::is_form() const {
  const std::string type = media_type();
  return type == "multipart/form-data" || type == "application/x-www-form-urlencoded";
}

Part* Request::part(std::string_view name) {
  const auto found = std::ranges::find(parts, name, &Part::name);
  return found != parts.end() ? &*found : nullptr;
}

std::optional<std::string> Request::form_text(std::string_view name) {
  const Part* field = part(name);
  return field != nullptr ? std::optional<std::string>(as_text(field->bytes)) : std::nullopt;
}

Picture uploaded_picture(std::vector<std::uint8_t> bytes, std::string name) {
  return Picture::from_bytes(std::move(bytes), std::move(name)).limited_to(kMaxUploadedPixels);
}

Picture uploaded_picture(Part& part) {
  // An enrolled face keeps this name, which must not pass for a path on this machine.
  const std::string file = std::filesystem::path(part.file_name.value_or("")).filename();
  return uploaded_picture(std::move(part.bytes), file.empty() ? part.name : file);
}

Response json_response(const Value& value, int status) {
  return {status, "application/json", value.json() + '\n'};
}

Response picture_response(std::span<const std::uint8_t> jpeg_or_png) {
  const std::string_view bytes = as_text(jpeg_or_png);
  return {.type = bytes.starts_with("\x89PNG") ? "image/png" : "image/jpeg", .body = std::string(bytes)};
}

Refusal current_refusal() {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const Error& error) {
    return {status_for(error.kind()), error.what()};
  } catch (const std::bad_alloc&) {
    return {503, "there is not enough memory"};
  } catch (const std::exception& error) {
    return {500, error.what()};
  }
}

}  // namespace mien::server
