// The driver's own images and samplers.
#pragma once

#include <map>
#include <mutex>

#include "backends/memory_budget.hpp"
#include "backends/opencl/context.hpp"

namespace shim::opencl {

// backend::Device describes the functions. It must outlive its images.
class ImageFactory {
 public:
  ImageFactory(const Context& context, backend::MemoryBudget& budget) : context_(context), budget_(budget) {}

  std::unique_ptr<backend::Image> new_image(const backend::ImageInfo& info, backend::DeviceAddress pixels);
  uint64_t sampler(uint64_t bits);

 private:
  const Context& context_;
  backend::MemoryBudget& budget_;
  // There are few different samplers, so each is made once and kept. No launch can then outlive its sampler.
  std::map<uint64_t, cl_sampler> samplers_;
  std::mutex samplers_mutex_;
};

// A 2-D image with the format of `like`, which an ImageFactory made.
Owned<cl_mem> new_one_row_image(const Context& context, const backend::Memory& like, uint64_t width);

}  // namespace shim::opencl
