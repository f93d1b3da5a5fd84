// A program of release 1.0. Neither it nor anything beside it may change.
#include <iostream>

#include "gpushim_ops.hpp"

int main() try {
  const auto device = gpushim::device();
  const auto kernel = device.load_file("kernels.gsb", {.defines = {"real=float"}}).kernel("saxpy");
  const auto x = device.upload<float>({1, 2, 3}), y = device.upload<float>({10, 20, 30});
  const auto queue = device.new_queue();
  kernel.launch_on(queue, {3}, 2.0F, x, y);
  device.queue().after(queue.record());
  const auto graph = device.new_graph();
  graph.launch(kernel, {2}, 1.0F, x, y);
  graph.replay();
  for (const float value : y.download()) std::cout << value << ' ';
  const auto a = gpushim::ops::Tensor::matrix(device, 2, 2).upload<double>({3, 0, 0, 4});
  std::cout << norm(a) << ' ' << kernel.property<std::string>("name") << ' ';
  kernel.launch({3}, 2.0, x, y);
} catch (const gpushim::Error& error) {
  std::cout << gpushim_status_name(error.status()) << '\n';
}
