// Prints saxpy's values, by ViennaCL's own kernels.
#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#include <iostream>
#include <vector>
#include <viennacl/vector.hpp>

int main() {
  std::vector<float> x{1, 2, 3}, y{10, 20, 30};
  viennacl::vector<float> on_x(3), on_y(3);
  viennacl::copy(x, on_x);
  viennacl::copy(y, on_y);
  on_y += 2.0f * on_x;
  viennacl::copy(on_y, y);
  for (float value : y) std::cout << value << '\n';
}
