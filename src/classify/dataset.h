#pragma once

#include "classify/view.h"
#include "embed/device_matrix.h"

namespace mien::classify {

struct Example {
  std::vector<float> inputs;
  int label = 0;
  int set = 0;  ///< 0 for the training set; test sets are numbered from 1.
};

/// Examples on a device, with room for a network's starting weights.
class Dataset {
 public:
  struct Plan {
    View view;
    int labels = 0;
    int widest = 0;       ///< The most units that a first layer will have.
    bool shifts = false;  ///< Whether to add shifted copies of the training pictures.
  };

  /// Training examples come first in `examples`, and the test sets follow in order.
  Dataset(compute::Queue& queue, const Plan& plan, std::span<const Example* const> examples);

  const Plan& plan() const { return plan_; }
  int originals() const { return originals_; }
  /// The number of training rows: the originals, and then each shifted copy of them all. The test rows
  /// follow.
  int training_rows(bool shifts) const { return originals_ * (shifts ? 1 + kShifts : 1); }

  /// The starting weights, and then the rows.
  const compute::Matrix& all() const { return all_; }
  compute::Matrix starting_weights() const { return rows_of(all_, 0, plan_.widest); }
  compute::Matrix rows() const { return rows_of(all_, plan_.widest, all_.count); }
  /// The vector that was subtracted from every row.
  const compute::Matrix& mean() const { return mean_; }

  std::span<const int> labels() const { return labels_; }  ///< The label of each row.
  std::span<const int> sets() const { return sets_; }      ///< The set of each row.
  compute::Address labels_on_device() const { return {labels_on_device_.get()}; }

 private:
  Plan plan_;
  int originals_;
  embed::DeviceMatrix all_;
  embed::DeviceMatrix mean_;
  std::vector<int> labels_;
  std::vector<int> sets_;
  compute::Buffer labels_on_device_;
};

}  // namespace mien::classify
