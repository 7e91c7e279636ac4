#include "mien/attributes.h"

#include <map>

#include "api/train/training_set_loader.h"
#include "base/error.h"
#include "base/file.h"
#include "classify/model.h"
#include "classify/tuning.h"
#include "embed/features.h"
#include "engine/pictures/picture_writer.h"
#include "engine/runtime/detectors.h"
#include "engine/runtime/model_files.h"
#include "media/draw/plots.h"

namespace mien {
namespace {

using classify::Dataset;
using classify::Example;
using classify::View;

constexpr int kMaxEpochs = 100'000;
constexpr double kMaxFloats = 1U << 31U;

void check_request(const AttributeOptions& training) {
  const AttributeSettings usual;
  const std::vector<int> hidden = training.hidden.value_or(usual.hidden);
  if (hidden.empty() || hidden.size() > 2)
    fail("there are {} hidden layers; there can be 1 or 2", hidden.size());
  for (const int units : hidden) {
    if (units < 1 || units > classify::kMaxUnits)
      fail("a hidden layer has {} units; it can have 1 to {}", units, classify::kMaxUnits);
  }
  if (training.epochs < 1 || training.epochs > kMaxEpochs)
    fail("there are {} epochs; there can be 1 to {}", training.epochs, kMaxEpochs);
  if (const float rate = training.learning_rate.value_or(usual.learning_rate);
      !(rate > 0 && std::isfinite(rate)))
    fail("the learning rate is {}; it must be positive", rate);
  if (const float momentum = training.momentum.value_or(usual.momentum);
      !(momentum >= 0 && momentum <= 0.999F))
    fail("the momentum is {}; it must be from 0 to 0.999", momentum);
  const bool sized = training.width != 0 || training.height != 0;
  if (sized &&
      (training.width < 1 || training.height < 1 || training.width > View::kMaxInputs / training.height))
    fail("the size is {}x{}; it can have 1 to {} pixels", training.width, training.height, View::kMaxInputs);
  if (training.input == AttributeInput::kEmbedding &&
      (sized || training.shifts == true || !training.picture.empty()))
    fail("an embedding is no picture, so it cannot be {}", sized                      ? "sized"
                                                           : training.picture.empty() ? "shifted"
                                                                                      : "drawn");
}

/// Refuses what would not fit in memory.
void check_amount(double rows, const View& view) {
  if (rows * view.inputs() <= kMaxFloats) return;
  fail("{} pictures and units of {}x{} take over {} GiB; choose a smaller size", rows, view.size.width,
       view.size.height, kMaxFloats * sizeof(float) / (1U << 30U));
}

/// One run of training, from pictures to a model.
class AttributeTrainer {
 public:
  AttributeTrainer(const AttributeOptions& training, const EngineOptions& options)
      : training_(training), models_(engine_options(training, options)) {
    model_.view = {training.input, {training.width, training.height}, training.plain};
  }

  void collect(std::span<const Portrait> portraits, std::span<const std::vector<Portrait>> tests,
               const PhotoSink& sink) {
    std::vector all(portraits.begin(), portraits.end());
    std::vector<Example> examples(all.size());
    for (const std::vector<Portrait>& test : tests) {
      all.insert(all.end(), test.begin(), test.end());
      examples.resize(all.size(), {.set = sets_++});
    }
    View& view = model_.view;
    if (view.has_pixels() && view.inputs() == 0) view.size = usual_size(portraits);
    check_amount(static_cast<double>(all.size()), view);

    const auto measure = [&](compute::Workspace& workspace, engine::Item& item) {
      const embed::FaceInPicture face = {item.picture, item.photo.faces.data()};
      View own = view;
      if (!own.has_pixels()) own.size = {static_cast<int>(face.face->embedding.size()), 1};
      examples[item.photo.index].inputs =
          embed::download(*workspace.queue, look_at(workspace, own, {&face, 1}));
    };
    const auto keep = [&](std::size_t index, const std::string& label) {
      if (examples[index].set == 0) ++counts_[label];
      if (!counts_.contains(label)) fail("no training picture has the label {}", label);
      examples_.push_back(std::move(examples[index]));
      names_.push_back(label);
    };
    load_training_set(all, models_, /*embeds=*/!view.has_pixels(), measure, keep, sink);
    number_labels();
    if (!view.has_pixels()) view.size = {static_cast<int>(examples_[0].inputs.size()), 1};
  }

  AttributeSummary train() {
    const AttributeSettings usual;
    AttributeSummary summary = {
        model_.labels,
        {training_.hidden.value_or(usual.hidden), training_.learning_rate.value_or(usual.learning_rate),
         training_.momentum.value_or(usual.momentum), training_.shifts.value_or(usual.shifts)}};
    if (training_.tune) summary.settings = tune();
    const Dataset::Plan plan = plan_for({&summary.settings, 1});
    std::vector<Evaluation> evaluations;
    classify::Weights weights;
    models_.train(guess_core_seconds(plan, pointers()), Precision::kFloat32, [&](compute::Queue& queue) {
      const Dataset dataset(queue, plan, pointers());
      examples_ = {};
      classify::MlpBatch learners(queue, dataset, {&summary.settings, 1}, training_.seed,
                                  cheaper_form(dataset, training_.epochs));
      evaluations = classify::train(learners, dataset, sets_, course(training_.tune ? 1 : 0));
      weights = learners.weights(0);
      model_.first.mean = embed::download(queue, dataset.mean());
    });
    if (!check_outcome(evaluations[0], weights))
      models_.notice("the network does no better than guessing. Try more epochs, another input, or tuning");

    model_.layers = weights.layers;
    model_.first.basis = std::move(weights.first);
    model_.upper = std::move(weights.upper);
    summary.training = evaluations[0];
    summary.tests.assign(evaluations.begin() + 1, evaluations.end());
    return summary;
  }

  const classify::AttributeModel& model() {
    if (engine::is_detector_name(models_.detector())) model_.detector = models_.detector();
    if (!model_.view.has_pixels()) {
      model_.embedder = std::filesystem::path(models_.options().embedder).filename();
      if (const std::string& input = models_.options().embedder_input; !input.empty())
        model_.embedder += " with the input " + input;
      model_.fingerprint = models_.embedder().fingerprint();
    }
    return model_;
  }

 private:
  static EngineOptions engine_options(const AttributeOptions& training, EngineOptions options) {
    options.attributes.clear();
    if (training.input == AttributeInput::kPicture) options.detector = engine::kNoDetector;
    if (training.input != AttributeInput::kEmbedding) options.embedder.clear();
    return options;
  }

  Size usual_size(std::span<const Portrait> portraits) {
    constexpr Size kFace = {32, 32};
    constexpr int kMostPixels = 512 * 480;
    if (training_.input == AttributeInput::kFace) return kFace;
    return embed::shrunk_to(commonest_size(portraits, models_).value_or(kFace), kMostPixels);
  }

  void number_labels() {
    if (counts_.empty()) fail("there is no picture to train on");
    if (counts_.size() == 1)
      fail("every picture has the label {}; training needs at least 2 labels", counts_.begin()->first);
    if (counts_.size() > classify::kMaxUnits)
      fail("there are {} labels; training takes at most {}. Is each label a folder of its own?",
           counts_.size(), classify::kMaxUnits);
    for (const auto& [label, count] : counts_) {
      model_.labels.push_back(label);
      if (count == 1)
        models_.notice(
            fmt::format("the label {} has only one picture, which is too few to learn it well", label));
    }
    for (std::size_t i = 0; i < examples_.size(); ++i)
      examples_[i].label =
          static_cast<int>(std::ranges::lower_bound(model_.labels, names_[i]) - model_.labels.begin());
  }

  AttributeSettings tune() {
    const std::vector<AttributeSettings> candidates = candidates_for(training_, model_.view);
    const std::vector<const Example*> sample = classify::sample_for_tuning(pointers());
    const Dataset::Plan plan = plan_for(candidates);
    std::vector<classify::Metrics> tallies;
    const double seconds = static_cast<double>(candidates.size()) * guess_core_seconds(plan, sample);
    models_.train(seconds, Precision::kFloat32, [&](compute::Queue& queue) {
      tallies = cross_validate(queue, Dataset(queue, plan, sample), candidates, course(0));
    });
    const std::size_t best = best_of(tallies);
    models_.notice(fmt::format("the best of {} settings gets {:.1f}% right in cross-validation",
                               candidates.size(), 100 * tallies[best].accuracy()));
    return candidates[best];
  }

  Dataset::Plan plan_for(std::span<const AttributeSettings> settings) const {
    const Dataset::Plan plan =
        classify::plan_for(settings, model_.view, static_cast<int>(model_.labels.size()));
    check_amount(
        static_cast<double>(examples_.size()) * (plan.shifts ? 1 + classify::kShifts : 1) + 3. * plan.widest,
        plan.view);
    return plan;
  }

  /// Halved for the time that a GPU's libraries take to load.
  double guess_core_seconds(const Dataset::Plan& plan, std::span<const Example* const> examples) const {
    constexpr double kSecondsForAProduct = 3e-11;
    const double rows = static_cast<double>(examples.size()) * (plan.shifts ? 1 + classify::kShifts : 1);
    const auto cost = [&](classify::Form form) { return cost_of(form, plan, rows, rows, training_.epochs); };
    return kSecondsForAProduct * std::min(cost(classify::Form::kDirect), cost(classify::Form::kDual)) / 2;
  }

  classify::Schedule course(int stage) const {
    const int epochs = training_.epochs;
    return {epochs, training_.seed, [=, this](int done) {
              if (training_.progress)
                training_.progress(stage * epochs + done, (training_.tune ? 2 : 1) * epochs);
            }};
  }

  std::vector<const Example*> pointers() const {
    std::vector<const Example*> all;
    for (const Example& example : examples_) all.push_back(&example);
    return all;
  }

  const AttributeOptions& training_;
  engine::ModelSet models_;
  classify::AttributeModel model_;
  int sets_ = 1;
  std::vector<Example> examples_;
  std::vector<std::string> names_;     // Of each example's label.
  std::map<std::string, int> counts_;  // Of the training pictures.
};

Image draw_learning(const AttributeSummary& summary) {
  std::vector<media::Curve> curves = {{"training", summary.training.accuracy}};
  for (const Evaluation& test : summary.tests)
    curves.push_back({fmt::format("test {}", curves.size()), test.accuracy});
  return draw_curves(curves, "epoch");
}

}  // namespace

AttributeSummary train_attribute(std::span<const Portrait> portraits,
                                 std::span<const std::vector<Portrait>> tests,
                                 const std::filesystem::path& model, const AttributeOptions& training,
                                 const EngineOptions& options, const PhotoSink& sink) {
  check_request(training);
  std::vector<std::span<const Portrait>> sets(tests.begin(), tests.end());
  sets.push_back(portraits);
  engine::check_training_outputs(model, std::array{training.curve, training.picture}, sets, options);
  AttributeTrainer trainer(training, options);
  trainer.collect(portraits, tests, sink);
  AttributeSummary summary = trainer.train();
  const classify::AttributeModel& trained = trainer.model();
  write_file(model, encode_model(trained));
  if (!training.picture.empty())
    write_picture(training.picture, media::draw_tiles(trained.first.basis, trained.view.size));
  if (!training.curve.empty()) write_picture(training.curve, draw_learning(summary));
  return summary;
}

}  // namespace mien
