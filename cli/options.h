#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mien/attributes.h"
#include "mien/blur.h"
#include "mien/collection.h"
#include "mien/evaluation.h"
#include "mien/options.h"
#include "mien/training.h"
#include "mien/watch.h"

namespace mien::cli {

enum class Format { kTable, kJson, kCsv };

/// For the commands that answer HTTP requests.
struct ServerOptions {
  std::string listen;              ///< HOST:PORT; empty for the default.
  std::vector<std::string> hosts;  ///< Further names by which clients may reach the server.
  std::filesystem::path key_file;  ///< Empty for none.
  std::string immich;              ///< The address of Immich's own machine-learning server; empty for none.
};

/// The parsed command line. A comment names the commands that use a field, unless most do.
struct Options {
  std::span<char* const> words;       ///< As they were given, without the program's name.
  std::vector<std::string> operands;  ///< The words after the command's name. Their number is checked.
  EngineOptions engine;
  Format format = Format::kTable;
  bool quiet = false;
  std::filesystem::path draw;          ///< The folder for labelled pictures; empty for none.
  std::filesystem::path crops;         ///< The folder for aligned crops; empty for none.
  std::optional<float> threshold;      ///< Empty for the default.
  std::optional<double> false_accept;  ///< compare, identify and track.
  std::optional<Box> box;              ///< enroll and identify: the face to take. compare: that of A.
  std::optional<Box> box_b;            ///< compare.
  int top = 0;                         ///< identify: how many matches to list. faces: how many faces.
  std::optional<std::string> name;     ///< enroll: the person in every picture. faces: the person to list.
  std::string like;                    ///< faces: the photo to search by.
  std::filesystem::path html;          ///< faces: the contact sheet to write.
  FaceQuery question;                  ///< faces; people takes its `hidden`.
  bool paths = false;                  ///< faces: print only each photo's path.
  std::filesystem::path album;         ///< faces: the folder to export to.
  ExportOptions exporting;
  bool write_xmp = false;            ///< faces.
  std::filesystem::path output;      ///< infer: the folder for the results. Otherwise a file.
  std::optional<int> components;     ///< train: the most principal components to keep.
  std::optional<Distance> distance;  ///< train: how eigenfaces are matched.
  std::filesystem::path picture;     ///< train: where to draw the eigenfaces or the hidden units' weights.
  AttributeOptions attribute;        ///< train.
  std::vector<std::string> tests;    ///< train: the DATA of each --test.
  int label_field = 0;               ///< train: which part of a file's name is its label, from 1; 0 for none.
  std::vector<std::string> attribute_flags;  ///< The given options that only `train attribute` takes.
  TrackerOptions tracking;                   ///< track; blur takes its gallery and `only`.
  PlaybackOptions playback;                  ///< track; blur takes its `nvenc`.
  bool summary = false;                      ///< track: who appears when, in any format.
  WatchOptions watching;
  std::string webhook;  ///< watch: where to post the events; empty for nowhere.
  std::string mqtt;     ///< watch: the broker's address; empty for none.
  BlurOptions blur;
  EvaluationOptions evaluation;
  IndexOptions indexing;
  ServerOptions server;
  bool download = false;  ///< models: fetch what is missing.
};

}  // namespace mien::cli
