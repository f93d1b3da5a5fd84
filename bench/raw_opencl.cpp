#include "bench/side.hpp"
#include "loader/opencl.hpp"

namespace bench {
namespace {

using shim::opencl::Platform;

const Platform& platform_of(cl_device_id device) {
  for (const Platform& platform : shim::opencl::driver().platforms) {
    if (std::count(platform.devices.begin(), platform.devices.end(), device) > 0) return platform;
  }
  throw std::runtime_error("the device is on no platform");
}

class RawOpenCl final : public Side {
 public:
  RawOpenCl(const gpushim::Kernel& kernel, const gpushim::Buffer& factor, const gpushim::Buffer& total)
      : device_(reinterpret_cast<cl_device_id>(kernel.device().native().handle)),
        cl_(platform_of(device_)),
        kernel_(reinterpret_cast<cl_kernel>(kernel.native().handle)),
        factor_(reinterpret_cast<cl_mem>(factor.native().handle)),
        total_(reinterpret_cast<cl_mem>(total.native().handle)) {
    cl_int status = CL_SUCCESS;
    queue_ = cl_.clCreateCommandQueue(reinterpret_cast<cl_context>(kernel.native().context), device_, 0, &status);
    require_success(status);
  }

  // The arguments are set for each launch, as they must be by any function that takes them.
  void launch(int times) override {
    const auto set = cl_.clSetKernelArg.pointer();
    const auto enqueue = cl_.clEnqueueNDRangeKernel.pointer();
    const size_t items = kItems;
    for (int done = 0; done < times; ++done) {
      require_success(set(kernel_, 0, sizeof kStep, &kStep));
      require_success(set(kernel_, 1, sizeof(void*), &factor_));
      require_success(set(kernel_, 2, sizeof(void*), &total_));
      require_success(enqueue(queue_, kernel_, 1, nullptr, &items, &items, 0, nullptr, nullptr));
    }
  }

  void wait() override { require_success(cl_.clFinish.pointer()(queue_)); }

 private:
  cl_device_id device_;
  const Platform& cl_;
  cl_kernel kernel_;
  cl_mem factor_, total_;
  cl_command_queue queue_ = nullptr;
};

}  // namespace

std::unique_ptr<Side> raw_opencl(const gpushim::Kernel& kernel, const gpushim::Buffer& factor,
                                 const gpushim::Buffer& total) {
  return std::make_unique<RawOpenCl>(kernel, factor, total);
}

}  // namespace bench
