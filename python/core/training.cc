#include "bindings.h"
#include "pictures.h"

namespace mien::python {
namespace {

/// Keeps the portraits that are left out, and lets Ctrl-C end the work.
PhotoSink noting_failures(Relay& relay, std::vector<std::string> names, std::vector<FoundFile>& failures) {
  return [&relay, &failures, names = std::move(names)](const Photo& photo) {
    if (!photo.error.empty()) failures.push_back({names[photo.index], photo.error});
    relay.post([failure = photo.error.empty() ? FoundFile() : failures.back()] {
      if (!failure.error.empty()) log_failure(failure);
    });
  };
}

void add_names(std::span<const Portrait> portraits, std::vector<std::string>& names) {
  for (const Portrait& portrait : portraits) names.push_back(portrait.picture.name());
}

nb::object embedder(const nb::list& held, const nb::object& model, const nb::dict& given) {
  const std::vector<Portrait> portraits = portraits_of(held);
  const auto file = value_of<std::filesystem::path>("model", model);
  Keywords keywords(given);
  TrainingOptions training;
  keywords.take("method", training.method);
  keywords.take("components", training.components);
  keywords.take("distance", training.distance);
  keywords.take("picture", training.picture);
  const EngineOptions options = keywords.rest_for_engine();

  std::vector<std::string> names;
  add_names(portraits, names);
  Relay relay;
  std::vector<FoundFile> failures;
  TrainingSummary summary;
  relay.run([&] {
    summary = train_embedder(portraits, file, training, options, noting_failures(relay, names, failures));
  });
  return make("TrainingSummary", summary.people, summary.faces, summary.dimensions, summary.threshold,
              failures);
}

AttributeOptions attribute_options(Keywords& keywords) {
  AttributeOptions training;
  keywords.take("input", training.input);
  keywords.take("width", training.width);
  keywords.take("height", training.height);
  keywords.take("epochs", training.epochs);
  keywords.take("seed", training.seed);
  keywords.take("hidden", training.hidden);
  keywords.take("learning_rate", training.learning_rate);
  keywords.take("momentum", training.momentum);
  keywords.take("shifts", training.shifts);
  keywords.take("tune", training.tune);
  keywords.take("plain", training.plain);
  keywords.take("curve", training.curve);
  keywords.take("picture", training.picture);
  return training;
}

nb::object attribute(const nb::list& held, const nb::list& held_tests, const nb::object& model,
                     const nb::dict& given) {
  const std::vector<Portrait> portraits = portraits_of(held);
  std::vector<std::string> names;
  add_names(portraits, names);
  std::vector<std::vector<Portrait>> tests;
  for (const nb::handle test : held_tests) add_names(tests.emplace_back(portraits_of(nb::list(test))), names);
  const auto file = value_of<std::filesystem::path>("model", model);
  Relay relay;
  Keywords keywords(given);
  AttributeOptions training = attribute_options(keywords);
  training.progress = progress_to(relay, keywords.take("progress"));
  const EngineOptions options = keywords.rest_for_engine();

  std::vector<FoundFile> failures;
  AttributeSummary summary;
  relay.run([&] {
    summary =
        train_attribute(portraits, tests, file, training, options, noting_failures(relay, names, failures));
  });
  const auto& [hidden, learning_rate, momentum, shifts] = summary.settings;
  return make("AttributeSummary", summary.labels,
              make("AttributeSettings", hidden, learning_rate, momentum, shifts), summary.training,
              summary.tests, failures);
}

}  // namespace

void bind_training(nb::module_& module) {
  module.def("train_embedder", embedder);
  module.def("train_attribute", attribute);
}

}  // namespace mien::python
