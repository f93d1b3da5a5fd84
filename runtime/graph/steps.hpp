// The steps of a graph. Each is checked when it is made, never changes, and keeps what it uses alive.
#pragma once

#include "runtime/kernel.hpp"
#include "runtime/transfer/buffer_copy.hpp"

namespace shim::runtime {

class Step {
 public:
  Step() = default;
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  // Does what the call outside a graph would do.
  virtual void run(Queue& queue) const = 0;
  // Gives the same work to a backend's graph. Only for an asynchronous step.
  virtual void record(backend::Queue& recorder) const = 0;

  bool is_asynchronous = true;                        // false if the host has to do more than queue it
  const backend::Kernel* kernel_to_launch = nullptr;  // null unless it is a launch with work-items to run
  std::vector<Resource*> resources;

 protected:
  // Keeps a buffer, an image or a sampler alive. Fails unless it is of that device. `role` is its name in the message.
  void keep(const Device& device, const Object& object, const char* role);

 private:
  std::vector<Ref<Object>> objects_;
};

class LaunchStep final : public Step {
 public:
  LaunchStep(const Device& device, Kernel& kernel, const Range& range, std::span<const Argument> arguments);

  std::shared_ptr<const Step> with_argument(uint32_t position, const Argument& argument) const;
  void run(Queue& queue) const override;
  void record(backend::Queue& recorder) const override;

 private:
  const Ref<Kernel> kernel_;
  const Range range_;
  backend::LaunchConfig config_{};
  std::vector<Argument> arguments_;
  std::vector<std::vector<std::byte>> bytes_;  // copies of the structs that the arguments point to
};

class CopyStep final : public Step {
 public:
  CopyStep(const Device& device, const BufferCopy& copy);

  void run(Queue& queue) const override;
  void record(backend::Queue& recorder) const override;

 private:
  const BufferCopy copy_;
};

class FillStep final : public Step {
 public:
  FillStep(const Device& device, const Buffer& buffer, uint64_t offset, uint64_t size,
           std::span<const std::byte> pattern);

  void run(Queue& queue) const override;
  void record(backend::Queue& recorder) const override;

 private:
  const Buffer& buffer_;
  const uint64_t offset_, size_;
  std::vector<std::byte> pattern_;
};

}  // namespace shim::runtime
