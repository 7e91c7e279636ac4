#include <gmock/gmock.h>

#include <numbers>

#include "backends/cpu/cpu.h"
#include "backends/reference/reference.h"
#include "classify/model.h"
#include "classify/pose.h"
#include "classify/tuning.h"
#include "support/random.h"

namespace mien::classify {
namespace {

/// A mean head, in millimetres from between the eyes: to the picture's right, downward, and toward the
/// camera.
std::vector<Point> landmarks_at(float yaw, float pitch, float roll) {
  constexpr std::array<float, 3> kHead[] = {
      {-31, 0, 0}, {31, 0, 0}, {0, 39.7F, 31}, {-25.7F, 71.6F, 0}, {25.7F, 71.6F, 0}};
  const auto turn = [](float& a, float& b, float degrees) {
    const float angle = degrees * std::numbers::pi_v<float> / 180;
    std::tie(a, b) =
        std::pair(a * std::cos(angle) - b * std::sin(angle), a * std::sin(angle) + b * std::cos(angle));
  };
  std::vector<Point> landmarks;
  for (auto [x, y, z] : kHead) {
    turn(z, x, yaw);
    turn(y, z, pitch);
    turn(x, y, roll);
    landmarks.push_back({200 + 1.7F * x, 90 + 1.7F * y});
  }
  return landmarks;
}

TEST(Pose, RecoversAnyTurnOfAMeanHead) {
  test::Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const Pose truth = {random.uniform(-80, 80), random.uniform(-50, 50), random.uniform(-175, 175)};
    const Pose found = estimate_pose(landmarks_at(truth.yaw, truth.pitch, truth.roll)).value();
    EXPECT_NEAR(found.yaw, truth.yaw, 1);
    EXPECT_NEAR(found.pitch, truth.pitch, 1);
    EXPECT_NEAR(found.roll, truth.roll, 1);
  }
}

TEST(Pose, NamesTheSubjectsDirection) {
  EXPECT_EQ(estimate_pose(landmarks_at(35, 0, 0))->direction, Direction::kLeft);
  EXPECT_EQ(estimate_pose(landmarks_at(-35, 10, 90))->direction, Direction::kRight);
  EXPECT_EQ(estimate_pose(landmarks_at(5, 25, 0))->direction, Direction::kUp);
  EXPECT_EQ(estimate_pose(landmarks_at(5, -25, 20))->direction, Direction::kStraight);
  EXPECT_FALSE(estimate_pose(std::vector<Point>(2)));
  EXPECT_FALSE(estimate_pose(std::vector<Point>(5)));
}

TEST(Shifted, MovesThePictureAndRepeatsItsEdge) {
  const std::vector<float> picture = {1, 2, 3, 4, 5, 6};
  EXPECT_THAT(shifted(picture, {3, 2}, 0), testing::ElementsAre(1, 1, 2, 4, 4, 5));
  EXPECT_THAT(shifted(picture, {3, 2}, 3), testing::ElementsAre(4, 5, 6, 4, 5, 6));
}

TEST(Form, IsTheCheaperOne) {
  const auto cost = [](Form form, Size size, int pictures) {
    return cost_of(form, {{AttributeInput::kPicture, size}, 4, 100}, pictures, pictures, 100);
  };
  EXPECT_LT(cost(Form::kDual, {512, 480}, 277), cost(Form::kDirect, {512, 480}, 277));
  EXPECT_GT(cost(Form::kDual, {32, 32}, 5000), cost(Form::kDirect, {32, 32}, 5000));
}

TEST(MlpBatch, BothFormsAndTheReferenceAgreeAfterSeveralEpochs) {
  const View view = {AttributeInput::kPicture, {12, 10}};
  test::Random random(2);
  std::vector<Example> examples;
  for (int i = 0; i < 30; ++i)
    examples.push_back({random.floats(view.inputs(), 0.3F), i % 3, i < 22 ? 0 : 1});
  std::vector<const Example*> all;
  for (const Example& example : examples) all.push_back(&example);

  for (const AttributeSettings& settings : {AttributeSettings{{9}}, {{9, 5}, 0.3F, 0.7F, true}}) {
    const auto train_on = [&](const compute::Device& device, Form form) {
      const std::unique_ptr<compute::Queue> queue = device.make_queue();
      const Dataset dataset(*queue, plan_for({&settings, 1}, view, 3), all);
      MlpBatch batch(*queue, dataset, {&settings, 1}, 7, form);
      std::vector<float> results = train(batch, dataset, 2, {5, 7})[1].error;
      const Weights weights = batch.weights(0);
      results.insert(results.end(), weights.first.begin(), weights.first.end());
      results.insert(results.end(), weights.upper.begin(), weights.upper.end());
      return results;
    };
    const auto near_truth =
        testing::Pointwise(testing::FloatNear(1e-4F), train_on(*reference::open_device(), Form::kDirect));
    EXPECT_THAT(train_on(*reference::open_device(), Form::kDual), near_truth);
    EXPECT_THAT(train_on(*cpu::open_device(), Form::kDirect), near_truth);
    EXPECT_THAT(train_on(*cpu::open_device(), Form::kDual), near_truth);
  }
}

}  // namespace
}  // namespace mien::classify
