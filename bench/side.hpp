// One way of launching the `count` kernel: through gpushim, or by straight driver calls.
#pragma once

#include <gpushim.hpp>

#include <memory>

namespace bench {

inline constexpr unsigned kItems = 32;
inline constexpr int kStep = 1;

class Side {
 public:
  virtual ~Side() = default;
  // Around a measurement, for what a program would do once.
  virtual void enter() {}
  virtual void leave() {}
  virtual void launch(int times) = 0;
  virtual void wait() = 0;
};

// The raw side runs the same compiled kernel on the same two buffers, on a queue of its own making.
std::unique_ptr<Side> raw_cuda(const gpushim::Kernel& kernel, const gpushim::Buffer& factor,
                               const gpushim::Buffer& total);
std::unique_ptr<Side> raw_opencl(const gpushim::Kernel& kernel, const gpushim::Buffer& factor,
                                 const gpushim::Buffer& total);

inline void require_success(int status) {
  if (status != 0) throw std::runtime_error("a raw driver call gave " + std::to_string(status));
}

}  // namespace bench
