#include "runtime/launch/arguments.hpp"

#include <algorithm>
#include <bit>

#include "runtime/launch/number_conversion.hpp"

namespace shim::runtime {
namespace {

static_assert(std::endian::native == std::endian::little, "a number is the low bytes of an argument's bits");

constexpr uint64_t kMaxBytesArgument = 1 << 16;  // above every driver's limit for all parameters together

// A pointer to chars is often meant as raw bytes, so it takes any elements.
bool has_checked_elements(const Parameter& wanted) { return size_of(wanted.element) > 1; }

// Sizes must agree, and so must integer or real. Signs are not compared. Halves may come as 16-bit integers, since C
// has no type for them.
bool takes_elements(const Parameter& wanted, Type element) {
  if (size_of(element) == 0 || !has_checked_elements(wanted)) return true;
  if (size_of(element) != size_of(wanted.element)) return false;
  return is_real(element) == is_real(wanted.element) || wanted.element == Type::f16;
}

bool takes_buffer(const Parameter& parameter) {
  // In compiled code, a pointer is a 64-bit integer or has no type.
  const bool may_be_pointer =
      parameter.type == Type::unknown || (parameter.from_compiled_code && parameter.type == Type::u64);
  const bool has_pointer_size = parameter.size == 0 || parameter.size == sizeof(uint64_t);
  return parameter.type == Type::buffer || (may_be_pointer && has_pointer_size);
}

bool takes_number(const Parameter& parameter, Type type) {
  if (parameter.size != 0 && size_of(type) != parameter.size) return false;
  if (type == parameter.type || parameter.type == Type::unknown) return true;
  if (!parameter.from_compiled_code) return false;
  // Compiled code has no signs. It passes a half, which is a struct in CUDA C++, as two plain bytes.
  return (is_integer(type) && is_integer(parameter.type)) || (type == Type::f16 && parameter.type == Type::bytes);
}

// For a number, a buffer, an address, local memory or a native handle.
bool takes_unconverted(const Parameter& parameter, Type type) {
  if (type == Type::buffer || type == Type::address) return takes_buffer(parameter);
  if (is_number(type)) return takes_number(parameter, type);
  if (type != Type::local && type != Type::native) return false;
  return type == parameter.type || (parameter.type == Type::unknown && parameter.size == 0);
}

// The fast path does not know an unknown size, a large alignment or the padding of a 3-component vector.
bool needs_full_check(const Parameter& parameter) {
  return parameter.size == 0 || parameter.pointee_alignment > 256 ||
         (parameter.type == Type::buffer && parameter.width == 3);
}

std::string describe_wanted(const Parameter& parameter) {
  if (parameter.from_compiled_code && parameter.type == Type::u64) return "a buffer or a 64-bit integer";
  if (parameter.from_compiled_code && is_integer(parameter.type))
    return format("an integer of {} bits", 8 * parameter.size);
  if (is_number(parameter.type)) return name_of(parameter.type);
  if (parameter.type == Type::buffer) return "a buffer";
  if (parameter.type == Type::local) return "a size of local memory";
  if (parameter.type == Type::native) return parameter.is_sampler ? "a sampler" : "an image";
  return format("{} bytes", parameter.size);
}

std::string describe_given(const Argument& given) {
  if (given.type == Type::bytes) return format("{} bytes", given.size);
  if (given.type == Type::buffer) return "a buffer";
  if (given.type == Type::image) return "an image";
  if (given.type == Type::sampler) return "a sampler";
  if (given.type == Type::address) return "an array's address";
  if (is_untyped_number(given.type)) return "a number";
  return name_of(given.type);
}

}  // namespace

ArgumentChecker::ArgumentChecker(const Device& device, const backend::Kernel& kernel)
    : device_(device), kernel_(kernel), signature_(*kernel.signature) {
  const std::vector<Parameter>& parameters = signature_.parameters;
  for (const Parameter& parameter : parameters) exact_matches_.push_back(exact_match_of(parameter));
  const bool has_fast_path = signature_.known && kernel.local_memory <= device.info.local_memory &&
                             std::none_of(parameters.begin(), parameters.end(), needs_full_check);
  if (has_fast_path) fast_path_count_ = parameters.size();
}

ArgumentChecker::ExactMatch ArgumentChecker::exact_match_of(const Parameter& parameter) {
  ExactMatch match;
  for (int32_t value = 0; is_valid(Type(value)); ++value) {
    const auto type = Type(value);
    if (takes_unconverted(parameter, type)) match.types.insert(type);
    if (is_number(type) && match.types.contains(type)) match.number_types.insert(type);
    if (takes_elements(parameter, type)) match.elements.insert(type);
  }
  match.size = uint8_t(parameter.size);
  // 8 bytes suit elements of any type, so the fast path need not look at their size.
  match.alignment_mask = uint8_t(std::max(parameter.pointee_alignment, size_of(Type::f64)) - 1);
  match.is_struct = parameter.type == Type::bytes && parameter.size <= UINT8_MAX;
  match.is_constant = parameter.constant;
  return match;
}

// If the signature is not known, every position has a parameter of unknown type and size.
const Parameter& ArgumentChecker::parameter(size_t position) const {
  static const auto& anything = *new Parameter;
  return signature_.known ? signature_.parameters[position] : anything;
}

std::string ArgumentChecker::describe_parameter(size_t position) const {
  const Parameter& which = parameter(position);
  const std::string declaration(trim(which.type_name + " " + which.name));
  return format("{}: parameter {}{}", signature_.name, position, declaration.empty() ? "" : ", `" + declaration + "`,");
}

void ArgumentChecker::check_fully(std::span<const Argument> given, uint64_t shared_bytes, backend::Argument* checked,
                                  bool is_captured) const {
  check_count(given.size());
  uint64_t local_memory = shared_bytes;
  for (size_t position = 0; position < given.size(); ++position) {
    check_argument(position, given[position], checked[position]);
    if (given[position].type == Type::address) check_owner(position, given[position], is_captured);
    if (checked[position].type != Type::local) continue;
    const uint64_t size = checked[position].size;
    local_memory = size > UINT64_MAX - local_memory ? UINT64_MAX : local_memory + size;
  }
  check_local_memory(local_memory);
}

void ArgumentChecker::check_count(size_t given) const {
  const size_t count = signature_.parameters.size();
  if (!signature_.known || given == count) return;
  if (given < count) {
    fail(Status::invalid_argument, "{} has no argument: the kernel takes {}, and was given {}",
         describe_parameter(given), count, given);
  }
  fail(Status::invalid_argument, "{} takes {} arguments, and was given {}", signature_.name, count, given);
}

void ArgumentChecker::check_argument(size_t position, const Argument& given, backend::Argument& checked) const {
  if (given.type == Type::image || given.type == Type::sampler) return check_image_or_sampler(position, given, checked);
  checked.type = given.type;
  checked.bits = given.bits;
  const bool is_exact = position < exact_matches_.size() && exact_matches_[position].types.contains(given.type);
  if (!is_exact) convert(position, given, checked);

  if (is_number(checked.type)) {
    checked.size = size_of(checked.type);
  } else if (checked.type == Type::buffer) {
    check_buffer(position, given, checked);
  } else if (checked.type == Type::address) {
    check_address(position, given, checked);
  } else if (checked.type == Type::local) {
    checked.size = given.size;
  } else if (checked.type == Type::native) {
    check_native_handle(position, given);
    checked.size = sizeof given.bits;
  }
}

void ArgumentChecker::check_native_handle(size_t position, const Argument& given) const {
  if (given.bits == 0) fail(Status::invalid_argument, "{} was given a null handle", describe_parameter(position));
  if (parameter(position).type == Type::native && !device_.info.has_native_images) {
    fail(Status::invalid_argument, "{} was given a native handle, which only an OpenCL device takes: on {}, pass {}",
         describe_parameter(position), device_.title(), describe_wanted(parameter(position)));
  }
}

void ArgumentChecker::check_local_memory(uint64_t requested) const {
  const uint64_t limit = device_.info.local_memory;
  if (requested <= limit && kernel_.local_memory <= limit - requested) return;
  fail(Status::limit_exceeded,
       "{}: the launch asks for {} bytes of local (shared) memory and the kernel declares {}, but {} has {} for a "
       "work-group",
       signature_.name, requested, kernel_.local_memory, device_.title(), limit);
}

void ArgumentChecker::check_elements(size_t position, const Argument& given) const {
  const Parameter& wanted = parameter(position);
  if (!has_checked_elements(wanted)) return;
  const bool is_other = given.has_flag(Argument::kOther);
  if (is_other || !takes_elements(wanted, given.number_type())) {
    fail(Status::invalid_argument, "{} takes a {} of {}, and was given one of {}", describe_parameter(position),
         wanted.type == Type::buffer ? "buffer" : "vector", name_of(wanted.element),
         is_other ? "other or mixed types" : name_of(given.number_type()));
  }
  if (wanted.width == 3 && given.has_flag(Argument::kTriples)) {
    fail(Status::invalid_argument,
         "{} takes 3-component vectors, which are padded to 4 numbers, and was given numbers packed in threes: pad "
         "each to 4, or use vload3 and vstore3 in the kernel",
         describe_parameter(position));
  }
}

void ArgumentChecker::check_buffer(size_t position, const Argument& given, backend::Argument& checked) const {
  const Buffer* buffer = given.buffer;
  checked.size = 0;
  checked.memory = nullptr;
  checked.bits = 0;
  check_elements(position, given);
  if (buffer == nullptr) return;
  if (buffer->kind != Kind::buffer) {
    fail(Status::invalid_argument, "{} was given a buffer argument whose handle is not a buffer",
         describe_parameter(position));
  }
  if (&buffer->device() != &device_) {
    fail(Status::invalid_argument, "{} was given a buffer on {}, but the kernel is on {}: copy it there first",
         describe_parameter(position), buffer->device().title(), device_.title());
  }
  if (buffer->pinned()) {
    fail(Status::invalid_argument, "{} was given a pinned buffer, which is host memory: copy it to a device buffer",
         describe_parameter(position));
  }
  check_pointee(position, given, buffer->size);
  if (buffer->size == 0) return;
  const uint64_t alignment = alignment_for(position, given);
  if ((buffer->alignment_base & (alignment - 1)) != 0) {
    fail(Status::invalid_argument, "{} needs memory at a multiple of {} bytes, and was given a view at offset {}",
         describe_parameter(position), alignment, buffer->offset);
  }
  checked.memory = buffer->memory;
  checked.bits = buffer->offset;
  checked.size = buffer->size;
}

// The backend gets it as a buffer with no allocation.
void ArgumentChecker::check_address(size_t position, const Argument& given, backend::Argument& checked) const {
  if (!device_.info.has_addresses) {
    fail(Status::unsupported, "{} was given an address, and memory on {} has none: wrap its cl_mem as a buffer",
         describe_parameter(position), device_.title());
  }
  check_elements(position, given);
  check_pointee(position, given, given.size);
  checked = {Type::buffer, given.size, given.size > 0 ? given.bits : 0, {.memory = nullptr}};
  if (given.size == 0) return;
  if (given.bits == 0) {
    fail(Status::invalid_argument, "{} was given {} bytes at a null address", describe_parameter(position), given.size);
  }
  const uint64_t alignment = alignment_for(position, given);
  if ((given.bits & (alignment - 1)) != 0) {
    fail(Status::invalid_argument, "{} needs memory at a multiple of {} bytes, and was given the address {:#x}",
         describe_parameter(position), alignment, given.bits);
  }
}

// Asks the driver whether an address is in this device's memory.
void ArgumentChecker::check_owner(size_t position, const Argument& given, bool is_captured) const {
  try {
    if (given.size > 0) device_.native.check_address(given.bits, given.size, is_captured);
  } catch (const Error& error) {
    if (error.status != Status::invalid_argument) throw;
    fail(error.status, "{} was given an address that {} cannot use: {}", describe_parameter(position), device_.title(),
         error.what());
  }
}

// Checks the memory of a buffer or an address, which has that size, against what the parameter points to.
void ArgumentChecker::check_pointee(size_t position, const Argument& given, uint64_t size) const {
  const Parameter& wanted = parameter(position);
  if (given.has_flag(Argument::kReadOnly) && !wanted.read_only) {
    fail(
        Status::invalid_argument,
        "{} was given read-only memory, and the kernel may write to it: pass a copy, or declare it const in the source",
        describe_parameter(position));
  }
  if (wanted.constant && size > device_.info.constant_memory) {
    fail(Status::limit_exceeded, "{} was given {} bytes, and constant memory on {} holds {}",
         describe_parameter(position), size, device_.title(), device_.info.constant_memory);
  }
  const uint64_t number_size = size_of(given.number_type());
  if (wanted.width == 3 && number_size != 0 && has_checked_elements(wanted) && size % (4 * number_size) != 0) {
    fail(Status::invalid_argument,
         "{} takes 3-component vectors, which are padded to 4 numbers, and was given {} numbers: pad each to 4, or use "
         "vload3 and vstore3 in the kernel",
         describe_parameter(position), size / number_size);
  }
}

// A misaligned access would fault, and the device would be lost.
uint64_t ArgumentChecker::alignment_for(size_t position, const Argument& given) const {
  return std::max(parameter(position).pointee_alignment, size_of(given.number_type()));
}

// For an argument whose type is not exactly one that its parameter takes.
void ArgumentChecker::convert(size_t position, const Argument& given, backend::Argument& checked) const {
  if (!is_valid(given.type) || given.type == Type::unknown || given.type == Type::boolean) {
    fail(Status::invalid_argument,
         "{} was given an argument of type {}, which is not a gpushim_type that a kernel takes",
         describe_parameter(position), int(given.type));
  }
  const Parameter& wanted = parameter(position);
  const bool differs_only_in_sign =
      is_integer(given.type) && is_integer(wanted.type) && size_of(given.type) == wanted.size;
  if (given.type == Type::bytes) {
    take_bytes(position, given, checked);
  } else if (is_untyped_number(given.type) || differs_only_in_sign) {
    take_number(position, given, checked);
  } else if (signature_.known) {
    fail_for_type(position, given);
  }
}

// Bytes of the right size fit any parameter that is passed by value.
void ArgumentChecker::take_bytes(size_t position, const Argument& given, backend::Argument& checked) const {
  const Parameter& wanted = parameter(position);
  const bool has_right_size = wanted.size != 0 ? given.size == wanted.size : given.size <= kMaxBytesArgument;
  if (!is_passed_by_value(wanted.type) || given.size == 0 || !has_right_size) fail_for_type(position, given);
  if (given.bytes == nullptr)
    fail(Status::invalid_argument, "{} was given bytes at a null pointer", describe_parameter(position));
  check_elements(position, given);
  checked.bytes = given.bytes;
  checked.size = given.size;
}

void ArgumentChecker::take_number(size_t position, const Argument& given, backend::Argument& checked) const {
  const Parameter& wanted = parameter(position);
  if (wanted.type == Type::unknown) {
    fail(Status::invalid_argument,
         "{} has {} of no known type, so a plain number could be an integer or a float: state its type",
         describe_parameter(position), wanted.size != 0 ? describe_wanted(wanted) : "a size");
  }
  if (!is_number(wanted.type)) fail_for_type(position, given);
  const std::optional<uint64_t> bits = convert_number(given.type, given.bits, wanted);
  if (!bits) {
    fail(Status::invalid_argument, "{} takes {}, which cannot hold {}", describe_parameter(position),
         describe_wanted(wanted), number_text(given.type, given.bits));
  }
  checked.type = wanted.type;
  checked.bits = *bits;
}

void ArgumentChecker::fail_for_type(size_t position, const Argument& given) const {
  const Parameter& wanted = parameter(position);
  const bool is_untyped = wanted.type == Type::unknown && wanted.size == 0 && given.type != Type::bytes;
  fail(Status::invalid_argument, "{} takes {}, and was given {}", describe_parameter(position),
       is_untyped ? "a buffer or a value" : describe_wanted(wanted), describe_given(given));
}

}  // namespace shim::runtime
