// Checks a launch's arguments against the kernel's parameters.
#pragma once

#include <span>

#include "runtime/buffer.hpp"

namespace shim::runtime {

// The fields of gpushim_argument.
struct Argument {
  Type type;
  Type element;
  uint64_t size;  // of bytes, or of local memory
  union {
    uint64_t bits;  // only as many low bytes as the type has are meaningful
    const void* bytes;
    const Buffer* buffer;
  };
};

class ArgumentChecker {
 public:
  ArgumentChecker(const Device& device, const backend::Kernel& kernel);

  // Fills `checked`, which is as long as `given`. Fails with invalid_argument or limit_exceeded.
  void check(std::span<const Argument> given, uint64_t shared_bytes, std::span<backend::Argument> checked) const;

  // Such as "saxpy: parameter 1, `global const float* x`,".
  std::string title(size_t position) const;

 private:
  // What lets a usual argument through with a few comparisons. Any other takes the long way, which has the messages.
  struct Shortcut {
    uint32_t types = 0;     // a bit for each type that the parameter takes with no more thought
    uint32_t elements = 0;  // the same for what a buffer holds
    uint64_t number_size = 0;
    uint64_t largest_buffer = 0;
    uint64_t misalignment = 0;  // the bits that must be zero in a buffer's origin
  };

  uint64_t check_one(size_t position, const Argument& given, backend::Argument& checked) const;
  void check_buffer(size_t position, const Argument& given, backend::Argument& checked) const;
  void convert(size_t position, const Argument& given, backend::Argument& checked) const;
  void convert_number(size_t position, const Argument& given, backend::Argument& checked) const;
  const Parameter& parameter(size_t position) const;

  const Device& device_;
  const backend::Kernel& kernel_;
  const Signature& signature_;
  std::vector<Shortcut> shortcuts_;
};

}  // namespace shim::runtime
