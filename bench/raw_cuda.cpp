#include "bench/side.hpp"
#include "loader/cuda.hpp"

namespace bench {
namespace {

using namespace shim::cuda;

class RawCuda final : public Side {
 public:
  RawCuda(const gpushim::Kernel& kernel, const gpushim::Buffer& factor, const gpushim::Buffer& total)
      : context_(reinterpret_cast<CUcontext>(kernel.native().context)),
        function_(reinterpret_cast<CUfunction>(kernel.native().handle)),
        factor_(factor.native().handle),
        total_(total.native().handle) {
    enter();
    require_success(cu_.cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING));
    leave();
  }

  // So gpushim's side runs with no context current, which is its dearer case.
  void enter() override { require_success(cu_.cuCtxSetCurrent(context_)); }
  void leave() override { require_success(cu_.cuCtxSetCurrent(nullptr)); }

  void launch(int times) override {
    const auto launch_kernel = cu_.cuLaunchKernel.pointer();
    int step = kStep;
    std::array<void*, 3> arguments{&step, &factor_, &total_};
    for (int done = 0; done < times; ++done) {
      require_success(launch_kernel(function_, 1, 1, 1, kItems, 1, 1, 0, stream_, arguments.data(), nullptr));
    }
  }

  void wait() override { require_success(cu_.cuStreamSynchronize.pointer()(stream_)); }

 private:
  const Driver& cu_ = driver();
  CUcontext context_;
  CUfunction function_;
  CUdeviceptr factor_, total_;
  CUstream stream_ = nullptr;
};

}  // namespace

std::unique_ptr<Side> raw_cuda(const gpushim::Kernel& kernel, const gpushim::Buffer& factor,
                               const gpushim::Buffer& total) {
  return std::make_unique<RawCuda>(kernel, factor, total);
}

}  // namespace bench
