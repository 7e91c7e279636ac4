// Collection and Scout.

#include "bindings.h"
#include "pictures.h"

namespace mien::python {
namespace {

using std::filesystem::path;

/// Runs a long call, and keeps the files that it passes over.
class Reporter {
 public:
  Relay& relay() { return relay_; }
  const std::vector<FoundFile>& failures() const { return failures_; }

  template <typename Call>
  auto run(nb::handle progress, const Call& call) {
    const Reporting reporting{progress_to(relay_, progress),
                              [&](const std::string& file, const std::string& cause) {
                                failures_.push_back({file, cause});
                                relay_.post([failure = failures_.back()] { log_failure(failure); });
                              }};
    decltype(call(reporting)) result;
    relay_.run([&] { result = call(reporting); });
    return result;
  }

 private:
  Relay relay_;
  std::vector<FoundFile> failures_;
};

/// `reader` takes the files and the gallery's choice of models, and returns an iterator of lists of reports.
/// `reports` keeps that iterator.
Delegate delegate_to(Relay& relay, nb::handle reader, nb::object& reports) {
  if (reader.is_none()) return {};
  return [&relay, reader, &reports](const Errand& errand, const ReportSink& sink) {
    relay.call([&] {
      nb::dict models;
      models["detector"] = or_none(errand.options.detector);
      models["embedder"] = or_none(errand.options.embedder);
      models["detector_input"] = or_none(errand.options.detector_input);
      models["embedder_input"] = or_none(errand.options.embedder_input);
      if (errand.options.preset)
        models["preset"] = errand.options.preset == Preset::kFast ? "fast" : "accurate";
      reports = reader(to_python(errand.files), models);
    });
    for (bool more = true; more;) {
      std::vector<std::string> some;
      relay.call([&] {
        const nb::object next = nb::builtins()["next"](reports, nb::none());
        if (!(more = !next.is_none())) return;
        for (const nb::handle item : next) {
          const auto report = nb::cast<nb::bytes>(item);
          some.emplace_back(report.c_str(), report.size());
        }
      });
      for (const std::string& report : some) sink(report);
    }
  };
}

nb::object index(Collection& collection, nb::handle inputs, nb::handle progress, nb::handle reader,
                 bool prune, nb::handle exclude, bool videos) {
  IndexOptions options{.prune = prune, .videos = videos};
  if (!exclude.is_none()) read({"exclude", exclude}, options.exclude);
  const auto paths = value_of<std::vector<path>>("inputs", inputs);
  Reporter reporter;
  nb::object reports;
  const Delegate delegate = delegate_to(reporter.relay(), reader, reports);
  const IndexSummary counts = reporter.run(progress, [&](const Reporting& reporting) {
    return collection.index(paths, reporting, {}, delegate, options);
  });
  return make("IndexSummary", counts.added, counts.changed, counts.moved, counts.unchanged, counts.removed,
              reporter.failures(), counts.found, counts.videos_passed_over);
}

FaceQuery query_of(const nb::dict& given) {
  Keywords keywords(given);
  FaceQuery query;
  keywords.take("who", query.who);
  keywords.take("threshold", query.threshold);
  keywords.take("top", query.top);
  keywords.take("after", query.after);
  keywords.take("limit", query.limit);
  keywords.take("with_", query.with);
  keywords.take("without", query.without);
  keywords.take("since", query.since);
  keywords.take("until", query.until);
  keywords.take("under", query.under);
  keywords.take("after_file", query.after_file);
  keywords.take("max_files", query.max_files);
  keywords.take("newest_first", query.newest_first);
  keywords.take("hidden", query.hidden);
  keywords.take("embeddings", query.embeddings);
  if (const nb::object like = keywords.take("like"); !like.is_none()) query.like = picture_of(like);
  keywords.refuse_the_rest();
  return query;
}

nb::list stored_faces(const Collection& collection, const nb::dict& given) {
  const FaceQuery query = query_of(given);
  nb::list photos;
  Relay relay;
  relay.run([&] {
    collection.faces(query, [&](const std::string& file, Photo photo) {
      relay.post([&photos, file, photo = std::move(photo)] { photos.append(photo_of(file, photo)); });
    });
  });
  return photos;
}

nb::object write_xmp(Collection& collection, const nb::dict& given, nb::handle progress) {
  const FaceQuery query = query_of(given);
  Reporter reporter;
  const XmpSummary counts = reporter.run(
      progress, [&](const Reporting& reporting) { return collection.write_xmp(query, reporting); });
  return make("XmpSummary", counts.written, counts.unchanged, reporter.failures());
}

nb::object export_album(const Collection& collection, const nb::object& folder, const nb::dict& given,
                        bool copy, nb::handle progress) {
  const auto album = value_of<path>("folder", folder);
  const FaceQuery query = query_of(given);
  Reporter reporter;
  const ExportSummary counts = reporter.run(progress, [&](const Reporting& reporting) {
    return collection.export_album(album, query, {copy}, reporting);
  });
  return make("ExportSummary", counts.added, counts.unchanged, reporter.failures());
}

/// Binds a method whose arguments and result need only converting.
template <typename... Arguments, typename Method>
auto plain(Method method, std::conditional_t<true, const char*, Arguments>... names) {
  return [=](Collection& collection, std::conditional_t<true, const nb::object&, Arguments>... given) {
    const auto call = std::bind_front(method, std::ref(collection), value_of<Arguments>(names, given)...);
    return to_python(without_gil(call));
  };
}

nb::list read_files(const Scout& scout, const nb::list& files) {
  const auto paths = value_of<std::vector<std::string>>("files", files);
  nb::list reports;
  for (const std::string& report : without_gil([&] { return scout.read(paths); }))
    reports.append(nb::bytes(report.data(), report.size()));
  return reports;
}

}  // namespace

void bind_collection(nb::module_& module) {
  using std::string;
  const auto any = nb::arg().none();
  nb::class_<Collection>(module, "Collection")
      .def_static("open", open_file<Collection>, any, nb::arg(), nb::arg())
      .def("index", index, any, any, any, nb::arg("prune") = false, nb::arg("exclude") = nb::none(),
           nb::arg("videos") = false)
      .def("people", plain<>(&Collection::people))
      .def("hidden_people", plain<>(&Collection::hidden_people))
      .def("find", plain<string>(&Collection::find, "who"), any)
      .def("suggest", plain<string, std::size_t>(&Collection::suggest, "who", "top"), any, any)
      .def("export_album", export_album, any, nb::arg(), nb::arg(), any)
      .def("faces", stored_faces)
      .def("crop",
           [](const Collection& collection, const nb::object& face) {
             const auto id = value_of<std::int64_t>("face", face);
             const std::vector<std::uint8_t> file = without_gil([&] { return collection.crop(id); });
             return nb::bytes(file.data(), file.size());
           })
      .def("write_html",
           [](const Collection& collection, const nb::object& output, const nb::dict& given) {
             const auto file = value_of<path>("output", output);
             const FaceQuery query = query_of(given);
             release_gil_for([&] { collection.write_html(file, query); });
           })
      .def("write_xmp", write_xmp, nb::arg(), any)
      .def("name", plain<std::int64_t, string>(&Collection::name, "group", "name"), any, any)
      .def("rename", plain<string, string>(&Collection::rename, "who", "name"), any, any)
      .def("merge", plain<std::vector<string>>(&Collection::merge, "who"), any)
      .def("detach", plain<std::vector<std::int64_t>>(&Collection::detach, "faces"), any)
      .def("move", plain<std::vector<std::int64_t>, string>(&Collection::move, "faces", "who"), any, any)
      .def("unname", plain<string>(&Collection::unname, "who"), any)
      .def("hide", plain<string>(&Collection::hide, "who"), any)
      .def("unhide", plain<string>(&Collection::unhide, "who"), any)
      .def(
          "reject",
          [](Collection& collection, const nb::object& faces) {
            const auto ids = value_of<std::vector<std::int64_t>>("faces", faces);
            release_gil_for([&] { collection.reject(ids); });
          },
          any)
      .def("add", plain<path, Box, string>(&Collection::add, "photo", "box", "who"), any, any, any)
      .def(
          "dismiss",
          [](Collection& collection, const nb::object& others, const nb::object& who) {
            const auto dismissed = value_of<std::vector<string>>("others", others);
            const auto person = value_of<string>("who", who);
            release_gil_for([&] { collection.dismiss(dismissed, person); });
          },
          any, any)
      .def("undo", plain<>(&Collection::undo))
      .def("forget", plain<string>(&Collection::forget, "who"), any)
      .def(
          "reembed",
          [](Collection& collection, nb::handle progress) {
            return Reporter().run(progress,
                                  [&](const Reporting& reporting) { return collection.reembed(reporting); });
          },
          any);
  nb::class_<Scout>(module, "Scout").def_static("make", make_with_options<Scout>).def("read", read_files);
}

}  // namespace mien::python
