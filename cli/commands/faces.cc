#include "commands/commands.h"
#include "fail.h"
#include "inputs.h"
#include "output/writer.h"
#include "text.h"

namespace mien::cli {
namespace {

FaceQuery query_of(const Options& options) {
  FaceQuery query{.who = options.name.value_or(""), .threshold = options.threshold, .top = options.top};
  if (options.like.empty()) {
    if (options.threshold || options.top > 0) fail("--threshold and --top go with --like");
    return query;
  }
  const Inputs inputs({&options.like, 1});
  if (!inputs.folders().empty()) fail("{}: this is a folder, not a picture", options.like);
  if (!inputs.errors().empty()) fail("{}: {}", options.like, inputs.errors()[0].cause);
  query.like = inputs.pictures()[0];
  return query;
}

void list_faces(const Collection& collection, const FaceQuery& query, const Options& options,
                Console& console) {
  std::vector<Picture> files;
  std::vector<Photo> photos;
  collection.faces(query, [&](const std::string& file, Photo photo) {
    files.push_back(Picture::from_file(file));
    photos.push_back(std::move(photo));
  });
  const std::unique_ptr<Writer> writer = make_writer(
      options, {.stored = true, .similarity = query.like.has_value(), .contacts = true}, files, console);
  for (std::size_t i = 0; i < photos.size(); ++i) writer->write(files[i].name(), {std::move(photos[i])});
  writer->finish();
  if (photos.empty()) console.notice("no face was found in the gallery");
}

}  // namespace

Status faces(const Options& options, Console& console) {
  Collection collection = Collection::open(options.operands[0], options.engine);
  const FaceQuery query = query_of(options);
  XmpSummary sidecars;
  if (options.write_xmp) {
    sidecars = collection.write_xmp(query, console.reporting());
    console.notice(fmt::format("{} written, {} up to date, {} failed",
                               counted(sidecars.written, "sidecar", "sidecars"), sidecars.unchanged,
                               sidecars.failed));
  }
  if (!options.html.empty()) {
    collection.write_html(options.html, query);
    console.notice(fmt::format("{} is written; open it in a browser", options.html.native()));
  }
  if (options.format != Format::kTable || (options.html.empty() && !options.write_xmp))
    list_faces(collection, query, options, console);
  return status_of(sidecars.written + sidecars.unchanged + (options.html.empty() ? 0 : 1), sidecars.failed);
}

}  // namespace mien::cli
