#include "detect/cascade_reader.h"

#include <algorithm>
#include <charconv>
#include <pugixml.hpp>
#include <string_view>

#include "base/error.h"
#include "base/text.h"

namespace mien::detect {
namespace {

using compute::Cascade;

constexpr std::string_view kSpace = " \t\r\n";

constexpr std::size_t kMaxCascadeNodes = 100'000;  // OpenCV's largest has 8,468.

struct DepthCheck final : pugi::xml_tree_walker {
  static constexpr int kMaxDepth = 16;  // A cascade has 7 levels.

  bool for_each(pugi::xml_node& node) override {
    return depth() < kMaxDepth || node.type() != pugi::node_element;
  }
};

std::string_view word_in(pugi::xml_node element) {
  const std::string_view text = trimmed(element.text().get(), kSpace);
  return text.substr(0, text.find_first_of(kSpace));
}

std::vector<double> numbers_in(pugi::xml_node element) {
  std::vector<double> numbers;
  const std::string_view text = element.text().get();
  for (std::size_t at = text.find_first_not_of(kSpace); at < text.size();
       at = text.find_first_not_of(kSpace, at)) {
    const auto [end, error] =
        std::from_chars(text.data() + at, text.data() + text.size(), numbers.emplace_back());
    constexpr double kLargest = 0x1p32;
    if (error != std::errc() || !(std::abs(numbers.back()) <= kLargest)) {
      fail("<{}> holds '{}', which is not a usable number", element.name(),
           text.substr(at, std::min<std::size_t>(text.find_first_of(kSpace, at) - at, 20)));
    }
    at = end - text.data();
  }
  return numbers;
}

double number_in(pugi::xml_node parent, const char* name) {
  const std::vector<double> numbers = numbers_in(parent.child(name));
  if (numbers.size() != 1) fail("<{}> is missing, or is not one number", name);
  return numbers[0];
}

/// Clamps to a range in which sums cannot overflow. Every valid value is well within it.
int small_integer(double number) { return static_cast<int>(std::clamp(number, -1e7, 1e7)); }

Cascade::Rectangle read_rectangle(pugi::xml_node element, const Cascade& cascade, bool tilted) {
  const std::vector<double> numbers = numbers_in(element);
  if (numbers.size() != (cascade.is_lbp ? 4 : 5)) fail("a rectangle has {} numbers", numbers.size());
  const Cascade::Rectangle part = {small_integer(numbers[0]), small_integer(numbers[1]),
                                   small_integer(numbers[2]), small_integer(numbers[3]),
                                   cascade.is_lbp ? 0 : static_cast<float>(numbers[4])};
  const int cells = cascade.is_lbp ? 3 : 1;
  const int left = part.x - (tilted ? part.height : 0);
  const int bottom = part.y + cells * part.height + (tilted ? part.width : 0);
  if (std::min({left, part.y, part.width, part.height}) < 0 ||
      part.x + cells * part.width > cascade.window.width || bottom > cascade.window.height) {
    fail("a feature reaches outside the {}x{} window", cascade.window.width, cascade.window.height);
  }
  return part;
}

/// Nodes with only their feature filled in.
std::vector<Cascade::Node> read_features(pugi::xml_node list, const Cascade& cascade) {
  std::vector<Cascade::Node> features;
  for (const pugi::xml_node element : list.children("_")) {
    if (features.size() == kMaxCascadeNodes)
      fail("the cascade has more than the limit of {} features", kMaxCascadeNodes);
    Cascade::Node& feature = features.emplace_back();
    if (cascade.is_lbp) {
      feature.rectangles[0] = read_rectangle(element.child("rect"), cascade, false);
      continue;
    }
    feature.tilted = element.child("tilted").text().as_int() != 0;
    std::size_t count = 0;
    for (const pugi::xml_node rectangle : element.child("rects").children("_")) {
      if (count == std::size(feature.rectangles)) fail("a feature has more than three rectangles");
      feature.rectangles[count++] = read_rectangle(rectangle, cascade, feature.tilted);
    }
  }
  return features;
}

/// Each node lists its left and right branch, its feature, and its threshold or patterns. A branch above zero
/// is a node, and any other the negated index of a leaf.
void add_tree(pugi::xml_node element, const std::vector<Cascade::Node>& features, double vote_scale,
              Cascade& cascade) {
  const std::vector<double> numbers = numbers_in(element.child("internalNodes"));
  const std::vector<double> leaves = numbers_in(element.child("leafValues"));
  const int stride = cascade.is_lbp ? 11 : 4;
  const auto size = std::ssize(numbers) / stride;
  if (size == 0 || std::ssize(numbers) % stride != 0)
    fail("a tree has {} numbers, not a multiple of {}", numbers.size(), stride);
  if (size > Cascade::kMaxTreeNodes)
    fail("a tree has {} nodes; the limit is {}", size, Cascade::kMaxTreeNodes);
  if (cascade.nodes.size() + size > kMaxCascadeNodes)
    fail("the cascade has more than the limit of {} nodes", kMaxCascadeNodes);

  for (int index = 0; index < size; ++index) {
    const std::span own = std::span(numbers).subspan(static_cast<std::size_t>(index) * stride, stride);
    const auto branch = [&](double number) {
      const int target = small_integer(number);
      if (target > index && target < size) return Cascade::Branch{target};
      if (target > 0 || -target >= std::ssize(leaves)) fail("a tree has a branch that leads nowhere");
      return Cascade::Branch{0,
                             static_cast<int>(std::lround(static_cast<float>(leaves[-target]) * vote_scale))};
    };
    const int feature = small_integer(own[2]);
    if (feature < 0 || feature >= std::ssize(features))
      fail("a tree uses feature {} of {}", feature, features.size());
    Cascade::Node& node = cascade.nodes.emplace_back(features[feature]);
    node.left = branch(own[0]);
    node.right = branch(own[1]);
    node.threshold = static_cast<float>(own[3]);
    for (int word = 0; word < 8 && cascade.is_lbp; ++word)
      node.patterns[word] = static_cast<std::int64_t>(own[3 + word]);
    cascade.has_tilted |= node.tilted;
  }
  cascade.roots.push_back(static_cast<int>(cascade.nodes.size()));
}

void add_stage(pugi::xml_node element, const std::vector<Cascade::Node>& features, Cascade& cascade) {
  constexpr float kThresholdSlack = 1e-5F;
  const float threshold = static_cast<float>(number_in(element, "stageThreshold")) - kThresholdSlack;
  const auto trees = element.child("weakClassifiers").children("_");
  // Picks the most precise fixed-point scale at which no sum of votes overflows.
  double largest_sum = std::abs(threshold);
  for (const pugi::xml_node tree : trees) {
    double largest = 0;
    for (const double leaf : numbers_in(tree.child("leafValues")))
      largest = std::max(largest, std::abs(leaf));
    largest_sum += largest;
  }
  const double scale = 0x1p30 / std::max(largest_sum, 1e-9);

  Cascade::Stage stage{.first_tree = static_cast<int>(cascade.roots.size()) - 1,
                       .threshold = static_cast<int>(std::lround(threshold * scale))};
  for (const pugi::xml_node tree : trees) add_tree(tree, features, scale, cascade);
  stage.end_tree = static_cast<int>(cascade.roots.size()) - 1;
  if (stage.end_tree == stage.first_tree) fail("it has no trees");
  cascade.stages.push_back(stage);
}

}  // namespace

bool looks_like_cascade(std::span<const std::uint8_t> bytes) {
  std::string_view text = as_text(bytes).substr(0, 256);
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return trimmed(text, kSpace).starts_with('<');
}

Cascade read_cascade(std::span<const std::uint8_t> bytes) {
  if (bytes.size() > kMaxCascadeBytes)
    fail("the cascade is larger than the limit of {} MiB", kMaxCascadeBytes >> 20);
  pugi::xml_document document;
  if (const pugi::xml_parse_result result = document.load_buffer(bytes.data(), bytes.size()); !result) {
    fail("the XML is damaged at byte {} ({})", result.offset, result.description());
  }
  if (DepthCheck check; !document.traverse(check))
    fail("the XML is nested deeper than the limit of {}", DepthCheck::kMaxDepth);
  const pugi::xml_node root = document.child("opencv_storage").first_child();
  if (!root.child("size").empty()) fail("this cascade is in the format of OpenCV 1, which is not supported");
  const std::string_view kind = word_in(root.child("featureType"));
  if (kind.empty()) fail("this is not an OpenCV cascade");
  if (kind != "HAAR" && kind != "LBP") fail("the cascade has {} features; HAAR and LBP are supported", kind);

  Cascade cascade{
      .window = {small_integer(number_in(root, "width")), small_integer(number_in(root, "height"))},
      .is_lbp = kind == "LBP",
      .roots = {0}};
  const auto [shorter, longer] = std::minmax(cascade.window.width, cascade.window.height);
  if (shorter < 3 || longer > Cascade::kMaxWindow) {
    fail("the window is {}x{}; its sides must be from 3 to {}", cascade.window.width, cascade.window.height,
         Cascade::kMaxWindow);
  }
  const std::vector<Cascade::Node> features = read_features(root.child("features"), cascade);
  for (const pugi::xml_node stage : root.child("stages").children("_")) {
    with_context(fmt::format("stage {}", cascade.stages.size()),
                 [&] { add_stage(stage, features, cascade); });
  }
  if (cascade.stages.empty()) fail("the cascade has no stages");
  return cascade;
}

}  // namespace mien::detect
