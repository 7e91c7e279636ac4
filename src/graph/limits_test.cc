// Small files that would take too much time or memory.

#include <protozero/pbf_writer.hpp>

#include "base/text.h"
#include "graph/builder.h"
#include "graph/lower.h"
#include "support/files.h"
#include "support/model_builder.h"

namespace mien::graph::limits_test {
namespace {

using test::FailsWith;

/// A protobuf field, repeated `times` times.
std::string field(int number, const std::string& content, std::size_t times = 1) {
  std::string one;
  protozero::pbf_writer(one).add_bytes(number, content);
  std::string all;
  while (times-- > 0) all += one;
  return all;
}

auto reading(const std::string& graph) {
  return [file = field(7, graph)] { read_onnx(bytes_of(file)); };
}

TEST(OnnxReader, CountsWhatAFileListsBeforeItKeepsAny) {
  EXPECT_THAT(reading(field(1, "", kMaxNodes + 1)), FailsWith("limit of 100000 nodes"));
  EXPECT_THAT(reading(field(1, field(1, "", 2'000'001))), FailsWith("limit of 2000000 names"));
  const std::string floats = "\x08\x01" + field(2, field(1, "", kMaxRank + 1));
  EXPECT_THAT(reading(field(11, field(2, field(1, floats)))), FailsWith("limit of 8 axes"));
}

TEST(OnnxReader, NeverDescendsIntoNestedGraphs) {
  std::string graph;
  for (int depth = 0; depth < 1000; ++depth)
    graph = field(1, field(2, "y") + field(4, "If") + field(5, field(6, graph)));
  EXPECT_THAT(reading(graph), FailsWith("unsupported operator: If"));
}

class NetworkLimits : public testing::Test {
 protected:
  auto lowering(const std::vector<std::string>& outputs, const Shape& input = {1, 1, 1, 1}) {
    Model model = net.finish(outputs);
    model.allowance = 1 << 16;
    return [=] { lower_for_tensor(model, input); };
  }
  std::string expanded(const std::string& value, const Shape& shape) {
    return net.node("Expand", {value, net.integers(shape)});
  }
  std::string ones(const Shape& shape) { return expanded(net.constant({}, {1}), shape); }

  test::Random random{0};
  test::ModelBuilder net{random, 1};
};

TEST_F(NetworkLimits, OneComputedConstant) {
  EXPECT_THAT(lowering({ones({4097, 4096})}), FailsWith("the limit is 16777216 elements"));
}

TEST_F(NetworkLimits, ManyComputedConstants) {
  std::string value = ones({1000});
  for (int i = 0; i < 100; ++i) value = net.node("Sqrt", {value});
  EXPECT_THAT(lowering({value}), FailsWith("too many constants"));
}

TEST_F(NetworkLimits, WeightsThatFoldAgainAndAgain) {
  std::vector<std::string> factors(100, net.constant({}, {2}));
  factors[0] = net.node("Conv", {"input", ones({1, 1, 40, 40})});
  EXPECT_THAT(lowering({net.node("Mul", factors)}, {1, 1, 40, 40}), FailsWith("too many constants"));
}

TEST_F(NetworkLimits, TablesAsLongAsAnAxis) {
  const std::string wide = net.node("Resize", {"input", "", "", net.integers({1, 1, 1, 1 << 26})});
  EXPECT_THAT(lowering({wide}), FailsWith("too many constants"));
}

TEST_F(NetworkLimits, GrowWithTheWeightsOfTheFile) {
  EXPECT_NO_THROW(lowering({net.conv("input", {.outputs = 1 << 17})})());
}

TEST_F(NetworkLimits, Steps) {
  EXPECT_THAT(lowering({net.node("Max", std::vector<std::string>(Builder::kMaxSteps + 2, "input"))}),
              FailsWith("limit of 20000 steps"));
}

TEST_F(NetworkLimits, TensorsAtOnce) {
  const std::string largest = expanded("input", {kMaxElements});
  std::string value = largest;
  for (int i = 0; i < 8; ++i) value = net.node("Sqrt", {value});
  EXPECT_NO_THROW(lowering({value})());
  EXPECT_THAT(lowering(std::vector(5, largest)), FailsWith("at once for one sample"));
}

TEST_F(NetworkLimits, Padding) {
  const std::string padded = net.conv("input", {.outputs = 1, .stride = 16'384, .pad = 16'384});
  EXPECT_THAT(lowering({padded}), FailsWith("with its padding: a tensor of 32769x32769x16 is too large"));
}

}  // namespace
}  // namespace mien::graph::limits_test
