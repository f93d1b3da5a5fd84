// Checks a launch's arguments against the kernel's parameters, and turns them into the backend's form.
#pragma once

#include <span>

#include "runtime/image.hpp"

namespace shim::runtime {

// It has the layout of gpushim_argument, so that a launch reads the caller's array and copies nothing.
struct [[gnu::may_alias]] Argument {
  // The GPUSHIM_ELEMENT_ flags.
  static constexpr int32_t kTriples = 0x100, kOther = 0x200, kReadOnly = 0x400;

  Type number_type() const { return Type(int32_t(element) & ~(kTriples | kOther | kReadOnly)); }
  bool has_flag(int32_t flag) const { return (int32_t(element) & flag) != 0; }
  // Null unless the argument is a buffer.
  Allocation* allocation() const {
    return type == Type::buffer && buffer != nullptr ? buffer->allocation.get() : nullptr;
  }
  // The buffer, the image or the sampler; null for any other argument.
  const Object* object() const {
    if (type == Type::image) return image;
    if (type == Type::sampler) return sampler;
    return type == Type::buffer ? buffer : nullptr;
  }
  // Calls `visit(Allocation&)` for all that a buffer or an image needs.
  template <class Visit>
  void for_each_allocation(const Visit& visit) const {
    if (type == Type::image) image->for_each_allocation(visit);
    if (allocation() != nullptr) visit(*allocation());
  }

  Type type;
  Type element;  // with the flags above
  union {
    uint64_t bits;  // only as many low bytes as the type has are meaningful
    const void* bytes;
    // Until they are checked, these may be handles of any kind.
    const Buffer* buffer;
    const Image* image;
    const Sampler* sampler;
  };
  uint64_t size;  // of bytes, of local memory, or of the memory at an address
};

// There are two paths. The fast one accepts exact matches, and leaves everything else to the full one. That
// takes all that is allowed, converts numbers, and explains each refusal.
class ArgumentChecker {
 public:
  ArgumentChecker(const Device& device, const backend::Kernel& kernel);

  // Fills `checked`, which is as long as `given`. Fails with invalid_argument or limit_exceeded. `is_captured` is
  // that of backend::Device::check_address().
  void check(std::span<const Argument> given, uint64_t shared_bytes, backend::Argument* checked,
             bool is_captured = false) const {
    if (shared_bytes != 0 || !try_fast_path(given, checked)) [[unlikely]] {
      check_fully(given, shared_bytes, checked, is_captured);
    }
  }

  // Starts a message, such as "saxpy: parameter 1, `global const float* x`,".
  std::string describe_parameter(size_t position) const;

 private:
  // What a parameter takes with no conversion. It is small, because the driver's own launch evicts gpushim's data from
  // the processor's caches, and each launch loads it again.
  struct ExactMatch {
    TypeSet types;
    TypeSet number_types;        // those of `types` that are numbers
    TypeSet elements;            // that a buffer may hold
    uint8_t size = 0;            // of a value
    uint8_t alignment_mask = 0;  // the bits that must be zero in a buffer's `alignment_base`
    bool is_struct = false;      // whose size fits in `size`
    bool is_constant = false;    // it points to constant memory
  };

  // False if any argument needs the full path.
  bool try_fast_path(std::span<const Argument> given, backend::Argument* checked) const {
    if (given.size() != fast_path_count_) return false;
    const ExactMatch* matches = exact_matches_.data();  // read once: a write to `checked` might alias the vector
    for (size_t position = 0; position < given.size(); ++position) {
      const Argument& argument = given[position];
      const ExactMatch& match = matches[position];
      if (is_exact_number(argument, match)) {
        checked[position] = {Type::bytes, match.size, 0, {&argument.bits}};
      } else if (is_exact_buffer(argument, match)) {
        const Buffer& buffer = *argument.buffer;
        checked[position] = {Type::buffer, buffer.size, buffer.offset, {.memory = buffer.memory}};
      } else if (is_exact_struct(argument, match)) {
        checked[position] = {Type::bytes, match.size, 0, {argument.bytes}};
      } else {
        return false;
      }
    }
    return true;
  }

  static bool is_exact_number(const Argument& argument, const ExactMatch& match) {
    return match.number_types.contains(argument.type);
  }

  bool is_exact_buffer(const Argument& argument, const ExactMatch& match) const {
    if (argument.type != Type::buffer || !match.types.contains(Type::buffer)) return false;
    const Buffer* buffer = argument.buffer;
    if (buffer == nullptr || buffer->kind != Kind::buffer || &buffer->device() != &device_) return false;
    if (buffer->memory == nullptr) return false;  // it is empty or pinned
    if (match.is_constant && buffer->size > device_.info.constant_memory) return false;
    return (buffer->alignment_base & match.alignment_mask) == 0 && match.elements.contains(argument.element);
  }

  static bool is_exact_struct(const Argument& argument, const ExactMatch& match) {
    return argument.type == Type::bytes && match.is_struct && argument.size == match.size &&
           argument.element == Type::unknown && argument.bytes != nullptr;
  }

  static ExactMatch exact_match_of(const Parameter& parameter);

  void check_fully(std::span<const Argument> given, uint64_t shared_bytes, backend::Argument* checked,
                   bool is_captured) const;
  void check_count(size_t given) const;
  void check_argument(size_t position, const Argument& given, backend::Argument& checked) const;
  void check_local_memory(uint64_t requested) const;
  void check_elements(size_t position, const Argument& given) const;
  void check_buffer(size_t position, const Argument& given, backend::Argument& checked) const;
  void check_address(size_t position, const Argument& given, backend::Argument& checked) const;
  void check_native_handle(size_t position, const Argument& given) const;
  // These two are in image_arguments.cpp.
  void check_image_or_sampler(size_t position, const Argument& given, backend::Argument& checked) const;
  void check_image(size_t position, const Image& image) const;
  void check_sampler(size_t position, const Sampler& sampler) const;
  void check_owner(size_t position, const Argument& given, bool is_captured) const;
  void check_pointee(size_t position, const Argument& given, uint64_t size) const;
  uint64_t alignment_for(size_t position, const Argument& given) const;
  void convert(size_t position, const Argument& given, backend::Argument& checked) const;
  void take_bytes(size_t position, const Argument& given, backend::Argument& checked) const;
  void take_number(size_t position, const Argument& given, backend::Argument& checked) const;
  [[noreturn]] void fail_for_type(size_t position, const Argument& given) const;
  const Parameter& parameter(size_t position) const;

  const Device& device_;
  const backend::Kernel& kernel_;
  const Signature& signature_;
  std::vector<ExactMatch> exact_matches_;  // one for each parameter
  size_t fast_path_count_ = SIZE_MAX;      // the number of parameters, unless this kernel has no fast path
};

}  // namespace shim::runtime
