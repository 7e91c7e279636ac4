#pragma once

// Principal components by way of the small covariance matrix (Turk and Pentland, 1991).

#include "embed/device_matrix.h"

namespace mien::embed {

struct Components {
  int count = 0;                    ///< 0 if all the rows are the same.
  DeviceMatrix mean;                ///< Psi: [1][dimensions]
  std::vector<float> eigenvalues;   ///< Of L, largest first.
  std::vector<float> eigenvectors;  ///< Of L: [count][rows]
  std::vector<float> weights;       ///< W: [rows][count]
};

/// At most `most` components, leaving out those that are only rounding noise. Subtracts the mean from `rows`,
/// in place.
Components find_components(compute::Queue& queue, const compute::Matrix& rows, int most);

/// U, the eigenfaces: [count][dimensions], of unit length. `components.count` must be positive.
DeviceMatrix find_axes(compute::Queue& queue, const Components& components,
                       const compute::Matrix& differences);

}  // namespace mien::embed
