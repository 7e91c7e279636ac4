#pragma once

// Layer fusion. Most of it happens as a layer is added: it joins the step that made its input.

#include "graph/builder.h"

namespace mien::graph {

/// op(a, b). A constant for each channel folds into the weights before it, and a sum becomes a residual.
Value combine(Builder& builder, Op op, const Value& a, const Value& b);

/// `value` held to `bounds`.
Value bound(Builder& builder, const Value& value, Bounds bounds);

/// Joins narrow convolutions that read the same map, such as a detector's heads, and any depthwise
/// convolutions that follow them, so that they share one group of channels.
void merge_narrow_siblings(Program& program);

/// Drops the steps that no output depends on.
void remove_dead_steps(Program& program);

}  // namespace mien::graph
