// Kernels and their launches.
#pragma once

#include "runtime/arguments.hpp"
#include "runtime/program.hpp"
#include "runtime/queue.hpp"
#include "runtime/shape.hpp"

namespace shim::runtime {

class Kernel final : public Object {
 public:
  static constexpr Kind kKind = Kind::kernel;
  Kernel(Device& device, std::shared_ptr<Module> module, backend::Kernel& native);

  // False if the range is empty, so that nothing was queued.
  bool launch(Queue* queue, const Range& range, std::span<const Argument> arguments) const;

  const std::shared_ptr<Module> module;
  backend::Kernel& native;
  const Signature& signature;
  const ArgumentChecker checker;
  const backend::Properties properties;

 private:
  const Shaper shaper_;
};

}  // namespace shim::runtime
