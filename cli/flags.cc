#include "flags.h"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "fail.h"
#include "flag_values.h"
#include "manual.h"
#include "text.h"

namespace mien::cli {
namespace {

using Text = const std::string&;

class FlagDeclarations {
 public:
  FlagDeclarations(CLI::App& parser, unsigned sets, Options& options)
      : parser_(parser), sets_(sets), options_(options) {
    parser_.option_defaults()->take_last();
    declare_command_options(options);
    declare_collection_options(options);
    declare_training_options(options);
    declare_evaluation_options(options.evaluation);
    declare_classifier_options(options.attribute);
    declare_watch_options(options);
    declare_video_options(options);
    declare_server_options(options);
    declare_engine_options(options.engine);
    declare_format_options(options);
  }

 private:
  enum class Repeats { kLast, kAll };

  void declare_command_options(Options& options) {
    const bool is_faces = takes(kFacesOptions);
    value(
        kNameOption, "--name", "NAME",
        is_faces ? "Only this person, or the group of this number" : "The person in every picture",
        [&, is_faces](Text text) {
          if (is_faces && options.name.value_or(text) != text)
            fail("takes one person. For photos of both, give --with for each.");
          options.name = text;
        },
        is_faces ? Repeats::kAll : Repeats::kLast);
    value(kThresholdOption, "--threshold", takes(kBlurOptions) ? "T" : "T|none",
          takes(kBlurOptions) ? "The similarity that a face needs to count as the named person"
                              : "The similarity that a match needs; none takes the nearest",
          [&](Text text) { options.threshold = to_threshold(text); });
    value(kFalseAcceptOption, "--false-accept", "RATE",
          "In place of --threshold: the share of strangers that may match, such as 1e-4",
          [&](Text text) { options.false_accept = to_rate(text); });
    if (takes(kFalseAcceptOption)) parser_.get_option("--false-accept")->excludes("--threshold");
    value(kBoxOption, "--box", "X,Y,W,H", "Take only the face that overlaps this box best",
          [&](Text text) { options.box = to_box(text); });
    value(kPairOptions, "--box-a", "X,Y,W,H", "Take the face of A that overlaps this box best",
          [&](Text text) { options.box = to_box(text); });
    value(kPairOptions, "--box-b", "X,Y,W,H", "Take the face of B that overlaps this box best",
          [&](Text text) { options.box_b = to_box(text); });
    value(kTopOption, "--top", "K",
          is_faces                ? "Only the K most alike faces"
          : takes(kPeopleOptions) ? "For suggest: the most rows (default: 20)"
                                  : "Also list the K nearest people",
          [&](Text text) { options.top = to_count(text, 1); });
    value(kDrawOption, "--draw", "DIR", "Write labelled copies of the pictures into this folder",
          [&](Text text) { options.draw = text; });
    value(kFaceDetailOptions, "--crops", "DIR", "Write each face's aligned crop into this folder",
          [&](Text text) {
            options.crops = text;
            options.engine.crops = true;
          });
    const auto [placeholder, help] =
        takes(kTrainingOptions) ? std::pair("MODEL", "The safetensors file to write")
        : takes(kTrackOptions)  ? std::pair("FILE", "Write a labelled copy of the video")
                                : std::pair("DIR", "The folder for the results");
    value(kOutputOption, "--output", placeholder, help, [&](Text text) { options.output = text; });
    flag(kDrawOption | kGalleryOptions | kTrainingOptions, "--force", options.engine.force,
         "Replace an output even if it has a camera's metadata");
    flag(kDownloadOption, "--download", options.download, "Download the models that are missing or damaged");
  }

  void declare_collection_options(Options& options) {
    FaceQuery& question = options.question;
    const auto each = [&](OptionSet set, Text name, Text placeholder, Text help, auto& list) {
      value(
          set, name, placeholder, help + "; may be repeated", [&list](Text text) { list.emplace_back(text); },
          Repeats::kAll);
    };
    each(kFacesOptions, "--with", "WHO", "Only photos that show this person", question.with);
    each(kFacesOptions, "--without", "WHO", "Only photos that do not", question.without);
    value(kFacesOptions, "--since", "DATE", "Only photos taken from then on: 2020, 2020-05 or 2020-05-17",
          [&](Text text) { question.since = text; });
    value(kFacesOptions, "--until", "DATE", "Only those taken up to the end of it",
          [&](Text text) { question.until = text; });
    each(kFacesOptions, "--under", "DIR", "Only this folder, or this one photo", question.under);
    flag(kFacesOptions, "--newest-first", question.newest_first, "Order the photos by date, not by path");
    value(kFacesOptions, "--limit", "N", "Only the first N photos",
          [&](Text text) { question.max_files = to_count(text, 1); });
    value(kFacesOptions, "--after", "PATH", "Start after this photo, for the next page",
          [&](Text text) { question.after_file = text; });
    value(kFacesOptions, "--like", "PHOTO", "Only faces like this photo's main one, the most alike first",
          [&](Text text) { options.like = text; });
    flag(kFacesOptions | kPeopleOptions, "--with-hidden", question.hidden,
         "Also list what was hidden or marked as no face");
    flag(kFacesOptions, "--embeddings", question.embeddings, "Also give each face's embedding");
    flag(kFacesOptions, "--paths", options.paths, "Print only the photos' paths, one on each line");
    value(kFacesOptions, "--export", "DIR", "Put links to the photos into this folder",
          [&](Text text) { options.album = text; });
    flag(kFacesOptions, "--copy", options.exporting.copy, "Export copies, not links");
    value(kFacesOptions, "--html", "FILE", "Write a contact sheet", [&](Text text) { options.html = text; });
    flag(kFacesOptions, "--write-xmp", options.write_xmp, "Write the names into XMP sidecars");
    flag(kIndexOptions, "--videos", options.indexing.videos, "Also read videos, from now on in this gallery");
    each(takes(kServeOptions) ? kServeOptions : kIndexOptions, "--exclude", "GLOB",
         "Leave out files and folders such as '*.png' or Screenshots", options.indexing.exclude);
    flag(kIndexOptions, "--prune", options.indexing.prune,
         "Also drop the photos of missing folders and drives, and excluded ones");
  }

  void declare_training_options(Options& options) {
    value(kTrainingOptions, "--label-field", "N", "Label by part N of each file's name, as in a_b_c.jpg",
          [&](Text text) { options.label_field = to_count(text, 1); });
    value(
        kClassifierOptions, "--test", "DATA", "Evaluate on these after every epoch; may be repeated",
        [&](Text text) { options.tests.push_back(text); }, Repeats::kAll);
    value(kTrainingOptions, "--components", "K",
          fmt::format("The most principal components to keep (default: {})", TrainingOptions().components),
          [&](Text text) { options.components = to_count(text, 1); });
    value(kTrainingOptions, "--distance", "l1|l2", "How eigenfaces are matched (default: l1)",
          [&](Text text) { options.distance = to_distance(text); });
    value(kTrainingOptions, "--picture", "FILE",
          "Draw the first eigenfaces, or the first hidden units' weights",
          [&](Text text) { options.picture = text; });
  }

  void declare_evaluation_options(EvaluationOptions& evaluation) {
    value(kEvaluationOptions, "--pairs", "FILE", "Judge only the pairs of this list",
          [&](Text text) { evaluation.pairs = text; });
    value(kEvaluationOptions, "--by", "COLUMN", "Also evaluate each value of this column of the list alone",
          [&](Text text) { evaluation.by = text; });
    value(kEvaluationOptions, "--save-thresholds", "FILE", "Fit the embedder's thresholds, for --thresholds",
          [&](Text text) { evaluation.save_thresholds = text; });
    if (takes(kFacesOptions)) return;  // `faces` has its own --html, and `train` its own --label-field.
    value(kEvaluationOptions, "--html", "FILE", "Write a page with the curves and the worst pairs",
          [&](Text text) { evaluation.html = text; });
    value(kEvaluationOptions, "--label-field", "N",
          "The person is part N of each file's name, as in a_b_c.jpg",
          [&](Text text) { evaluation.label_field = to_count(text, 1); });
  }

  void declare_classifier_options(AttributeOptions& training) {
    const AttributeSettings defaults;
    value(kClassifierOptions, "--input", "KIND",
          "What a classifier sees: picture, face (the default) or embedding",
          [&](Text text) { training.input = to_input(text); });
    value(kClassifierOptions, "--size", "WxH",
          "At what size (default: 32x32 for faces, and the pictures' own)", [&](Text text) {
            const std::vector<int> sides = to_counts(lower_case(text), 'x', "a size such as 32x30");
            if (sides.size() != 2) fail("takes a size such as 32x30, not '{}'", text);
            training.width = sides[0];
            training.height = sides[1];
          });
    value(kClassifierOptions, "--hidden", "N[,N]",
          fmt::format("The units of one or two hidden layers (default: {})", defaults.hidden[0]),
          [&](Text text) { training.hidden = to_counts(text, ',', "units such as 100 or 100,50"); });
    value(kClassifierOptions, "--epochs", "N",
          fmt::format("Passes through the pictures (default: {})", training.epochs),
          [&](Text text) { training.epochs = to_count(text, 1); });
    value(kClassifierOptions, "--learning-rate", "R",
          fmt::format("The size of a step (default: {})", defaults.learning_rate),
          [&](Text text) { training.learning_rate = to_real(text); });
    value(kClassifierOptions, "--momentum", "M",
          fmt::format("The share of the last step in the next (default: {})", defaults.momentum),
          [&](Text text) { training.momentum = to_real(text); });
    value(kClassifierOptions, "--seed", "N", "For the starting weights and the pictures' order (default: 0)",
          [&](Text text) { training.seed = to_seed(text); });
    classifier_flag("--shifts", "Also train on slightly shifted copies", [&] { training.shifts = true; });
    classifier_flag("--tune", "Choose width, rate, momentum and shifts by cross-validation",
                    [&] { training.tune = true; });
    classifier_flag("--plain", "The textbook rule: no normalising, and one rate at any size",
                    [&] { training.plain = true; });
    value(kClassifierOptions, "--curve", "FILE", "Draw the learning curve",
          [&](Text text) { training.curve = text; });
  }

  void declare_watch_options(Options& options) {
    WatchOptions& watching = options.watching;
    value(kWatchOptions, "--webhook", "URL", "Also post each event to this address",
          [&](Text text) { options.webhook = text; });
    value(kWatchOptions, "--mqtt", "URL", "Also publish to mqtt[s]://[USER:PASSWORD@]HOST[:PORT][/PREFIX]",
          [&](Text text) { options.mqtt = text; });
    value(kWatchOptions, "--snapshots", "DIR",
          "Keep a picture of each visitor, strangers too, in this folder",
          [&](Text text) { watching.snapshots = text; });
    value(kWatchOptions, "--keep-days", "N",
          fmt::format("Then delete the snapshots (default: {})", watching.keep_days),
          [&](Text text) { watching.keep_days = to_real(text); });
    value(kWatchOptions, "--absence", "SECONDS",
          fmt::format("Someone has left after so long out of sight (default: {})", watching.absence),
          [&](Text text) { watching.absence = to_real(text); });
  }

  void declare_blur_options(BlurOptions& blur) {
    value(
        kBlurOptions, "--except", "NAME", "Leave this person of the gallery clear; may be repeated",
        [&](Text text) { blur.except.push_back(text); }, Repeats::kAll);
    value(
        kBlurOptions, "--except-photo", "PHOTO", "Leave the person in this portrait clear; may be repeated",
        [&](Text text) { blur.except_photos.push_back(Picture::from_file(text)); }, Repeats::kAll);
    value(
        kBlurOptions, "--except-track", "N", "Leave this track of the plan clear; may be repeated",
        [&](Text text) { blur.except_tracks.push_back(to_count(text, 1)); }, Repeats::kAll);
    value(kBlurOptions, "--style", "NAME", "blur (the default), pixelate or fill", [&](Text text) {
      blur.style = to_style(text);
      blur.style_is_stated = true;
    });
    value(kBlurOptions, "--shape", "NAME", "box (the default) or ellipse",
          [&](Text text) { blur.shape = to_shape(text); });
    if (takes(kBlurOptions))
      parser_.add_flag_callback(
          "--soft-edge", [&] { blur.soft_edge = true; }, "Let each cover fade out beyond its edge");
    value(kBlurOptions, "--margin", "SHARE", "Add so much of a cover's size on each side, from -0.1 to 2",
          [&](Text text) { blur.margin = to_real(text); });
    value(kBlurOptions, "--plan", "FILE",
          takes(kReviewOptions) ? "Where the edits are kept (default: OUTPUT.plan.json)"
                                : "Cover what this file says, with no analysis",
          [&](Text text) { blur.plan = text; });
    value(kSavePlanOption, "--save-plan", "FILE", "Write what is covered, to edit or to render again",
          [&](Text text) { blur.save_plan = text; });
    value(kBlurOptions, "--check-interval", "N",
          "Search every Nth frame of the result for faces; 0 for none (default: 30; for a plan 5)",
          [&](Text text) { blur.check_interval = to_count(text, 0); });
  }

  void declare_video_options(Options& options) {
    TrackerOptions& tracking = options.tracking;
    value(kGalleryOptions, "--gallery", "GALLERY", "The people to recognise",
          [&](Text text) { tracking.gallery = text; });
    value(
        kGalleryOptions, "--only", "NAME", "Only this person of the gallery; may be repeated",
        [&](Text text) { tracking.only.push_back(text); }, Repeats::kAll);
    declare_blur_options(options.blur);
    value(kTrackOptions, "--mot", "FILE", "Write the tracks as MOTChallenge text",
          [&](Text text) { options.playback.mot = text; });
    value(kTrackOptions, "--start-box", "X,Y,W,H", "Follow this box from the first frame, as track 1",
          [&](Text text) { tracking.start_box = to_box(text); });
    value(kTrackOptions, "--start-frame", "N", "Begin at this frame, counted from 0",
          [&](Text text) { options.playback.start_frame = to_count(text, 0); });
    value(kTrackOptions, "--detect-interval", "N",
          fmt::format("The most frames between detections (default: {})", tracking.detect_interval),
          [&](Text text) { tracking.detect_interval = to_count(text, 1); });
    value(kTrackOptions, "--particles", "N", fmt::format("For each face (default: {})", tracking.particles),
          [&](Text text) { tracking.particles = to_count(text, 1); });
    flag(kGalleryOptions, "--nvenc", options.playback.nvenc, "Encode the video on an NVIDIA GPU");
    flag(kTrackOptions, "--summary", options.summary, "Tell who appears when, also with --json or --csv");
    flag(kTrackOptions, "--window", options.playback.window, "Show the labelled video with ffplay");
    flag(kTrackOptions, "--live", options.playback.live,
         "Drop frames rather than fall behind, as for a camera");
    if (takes(kClassifierOptions)) return;  // `train` has its own --seed and --plain.
    value(kTrackOptions, "--seed", "N", "For the particles' motion (default: 0)",
          [&](Text text) { tracking.seed = to_seed(text); });
    flag(kTrackOptions, "--plain", tracking.plain, "Follow each face by one fixed histogram of greys");
  }

  void declare_server_options(Options& options) {
    ServerOptions& server = options.server;
    value(kListenOptions, "--listen", "HOST:PORT",
          "Where to listen (default: 127.0.0.1:8000; port 0 takes any)",
          [&](Text text) { server.listen = text; });
    value(
        kListenOptions, "--allow-host", "NAME", "A name by which clients reach the server; may be repeated",
        [&](Text text) { server.hosts.push_back(lower_case(text)); }, Repeats::kAll);
    value(kListenOptions, "--key-file", "FILE", "Keep the key in this file, and make one if there is none",
          [&](Text text) { server.key_file = text; });
    value(kServeOptions, "--immich", "URL",
          "Find faces for Immich, and pass its other tasks on to this server",
          [&](Text text) { server.immich = text; });
    value(kServeOptions, "--max-batch", "N", "The most photos to compute together; 1 turns batching off",
          [&](Text text) { options.engine.compute.max_batch = to_count(text, 1); });
  }

  void declare_engine_options(EngineOptions& engine) {
    flag(kFaceDetailOptions, "--mesh", engine.mesh, "Also place 468 points on each face");
    flag(kFaceDetailOptions | kTrackOptions, "--liveness", engine.liveness,
         "Also tell live faces from printed ones: 0.5 or more is live");
    value(kPresetOption, "--preset", "fast|accurate",
          takes(kDownloadOption)      ? "accurate covers all the models (default: $MIEN_PRESET, or fast)"
          : takes(kEvaluationOptions) ? "The choice of models (default: $MIEN_PRESET, or accurate)"
          : takes(kServeOptions | kWatchOptions | kReviewOptions)
              ? "The choice of models (default: a gallery's own, $MIEN_PRESET, or accurate)"
              : "The choice of models (default: a gallery's own, $MIEN_PRESET, or fast)",
          [&](Text text) { engine.preset = to_preset(text); });
    value(
        kAttributeOption, "--attribute", "MODEL",
        takes(kFacesOptions) ? "Give this classifier's stored labels a column; may be repeated"
                             : "Also label each face with this classifier; may be repeated",
        [&](Text text) { engine.attributes.emplace_back(text); }, Repeats::kAll);
    value(kDetectorOptions, "--detector", "NAME",
          "yunet, centerface, yunet+centerface, haar, lbp, none or a file",
          [&](Text text) { engine.detector = text; });
    value(kEmbedderOption, "--embedder", "NAME",
          "mobilefacenet, espressif, a network's file or a model from `mien train`",
          [&](Text text) { engine.embedder = text; });
    value(kEmbedderOption, "--thresholds", "FILE", "The embedder's thresholds, from `mien evaluate`",
          [&](Text text) { engine.thresholds = text; });
    value(kDetectorOptions, "--detector-input", "FORMAT",
          "A network's ORDER:MEAN:DEVIATION, as in bgr:104,117,123:1",
          [&](Text text) { engine.detector_input = text; });
    value(kEmbedderOption, "--embedder-input", "FORMAT",
          "A network's ORDER:MEAN:DEVIATION, as in rgb:127.5:128",
          [&](Text text) { engine.embedder_input = text; });
    value(kDetectorOptions, "--min-score", "S",
          fmt::format("Drop detections below this confidence (YuNet: {})", engine.min_score), [&](Text text) {
            engine.min_score = to_score(text);
            engine.min_score_is_stated = true;
          });
    value(kDetectorOptions, "--min-face", "PX", "Ignore smaller faces; 1 searches a large photo in full",
          [&](Text text) { engine.min_face = to_count(text, 0); });
    flag(kDetectorOptions, "--any-rotation", engine.any_rotation,
         "Also find faces on their side or upside down (slower)");
    value(kDetectorOptions, "--scale-step", "S",
          fmt::format("For a cascade: the ratio of window sizes (default: {})", engine.scale_step),
          [&](Text text) { engine.scale_step = to_scale_step(text); });
    value(kDetectorOptions, "--min-neighbors", "N",
          fmt::format("For a cascade: a face needs more than N windows (default: {})", engine.min_neighbors),
          [&](Text text) { engine.min_neighbors = to_count(text, 0); });
    value(kModelsOption, "--models", "DIR",
          "The default models' folder (default: $MIEN_MODELS, or your cache)",
          [&](Text text) { engine.models = text; });
    value(kDeviceOptions, "--device", "NAME", "auto (the default), cpu, cuda, cuda:N, gles or reference",
          [&](Text text) { engine.compute.device = text; });
    value(kDeviceOptions, "--threads", "N", "CPU threads (default: one for each core)",
          [&](Text text) { engine.compute.threads = to_count(text, 0); });
    value(kDeviceOptions, "--precision", "NAME", "auto (the fastest within 1e-2 of float32) or float32",
          [&](Text text) { engine.compute.precision = to_precision(text); });
  }

  void declare_format_options(Options& options) {
    CLI::Option* json = parser_.add_flag_callback(
        "--json", [&] { options.format = Format::kJson; }, "Print JSON lines, not a table");
    CLI::Option* csv = parser_.add_flag_callback(
        "--csv", [&] { options.format = Format::kCsv; }, "Print CSV, not a table");
    json->excludes(csv);
    parser_.add_flag("-q,--quiet", options.quiet, "Show no progress or notices, only errors");
  }

  /// True if the command takes any of these OptionSet bits.
  bool takes(unsigned sets) const { return (sets_ & sets) != 0; }

  void flag(unsigned sets, Text name, bool& target, Text help) {
    if (takes(sets)) parser_.add_flag(name, target, help);
  }

  void classifier_flag(Text name, Text help, const std::function<void()>& store) {
    if (!takes(kClassifierOptions)) return;
    parser_.add_flag_callback(
        name,
        [name, store, &options = options_] {
          options.attribute_flags.push_back(name);
          store();
        },
        help);
  }

  void value(OptionSet set, Text name, Text placeholder, Text help, const std::function<void(Text)>& store,
             Repeats repeats = Repeats::kLast) {
    const bool applies = takes(set);
    // Every command accepts the device and model options, so that a script or an alias can always pass them.
    if (!applies && set != kDeviceOptions && set != kModelsOption) return;
    const auto check_and_store = [set, name, store, &options = options_](const CLI::results_t& values) {
      if (set == kClassifierOptions) options.attribute_flags.push_back(name);
      try {
        for (Text text : values) {
          if (text.empty()) fail("needs a value");
          store(text);
        }
      } catch (const Error& error) {
        throw CLI::ValidationError(fmt::format("{} {}", name, error.what()));
      }
      return true;
    };
    CLI::Option* option = parser_.add_option(name, check_and_store, help)->type_name(placeholder);
    if (!applies) option->group("");  // Hides it from the help.
    if (repeats == Repeats::kAll) option->take_all();
  }

  CLI::App& parser_;
  unsigned sets_;
  Options& options_;
};

}  // namespace

void declare_options(CLI::App& parser, unsigned sets, Options& options) {
  FlagDeclarations(parser, sets, options);
}

}  // namespace mien::cli
