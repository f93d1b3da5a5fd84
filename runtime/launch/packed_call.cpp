#include "runtime/launch/packed_call.hpp"

#include <algorithm>
#include <cstring>
#include <memory_resource>

#include "runtime/transfer/host_arguments.hpp"

namespace shim::runtime {
namespace {

constexpr uint64_t kPointerSize = sizeof(uint64_t);

// In compiled code, a pointer is a 64-bit integer or has no type.
bool can_be_pointer(const Parameter& parameter) {
  const bool is_untyped_word =
      parameter.size == kPointerSize && (parameter.type == Type::u64 || parameter.type == Type::unknown);
  return parameter.type == Type::buffer || (parameter.from_compiled_code && is_untyped_word);
}

// A cubin gives no alignments. CUDA's own types need at most 16 bytes.
uint64_t largest_possible_alignment(const Parameter& parameter) {
  const bool may_need_16 = parameter.type == Type::unknown && parameter.size % 16 == 0;
  return std::max<uint64_t>(parameter.alignment, may_need_16 ? 16 : 1);
}

// One run of a packed call. It unpacks the caller's bytes into a launch's arguments.
class PackedLaunch {
 public:
  explicit PackedLaunch(const PackedCall& packed)
      : packed_(packed),
        objects_(packed.objects),
        signature_(packed.kernel.signature),
        device_(packed.kernel.device()),
        queue_(device_.queue_or_default(packed.queue, "kernel")),
        result_size_(packed.returns_pointer ? kPointerSize : packed.result.size()),
        host_arguments_(objects_.size() + size_t(result_size_ > 0), &memory_) {}

  void run() {
    check_is_supported();
    result_position_ = find_result_position();
    check_parameters_size();
    for (size_t index = 0; index < objects_.size(); ++index) add_object(index);
    if (result_size_ > device_.info.max_allocation) fail_for_size("result", result_size_);
    // The kernel writes to a copy of the result. The caller's may be among the objects, and must stay as it is if the
    // call fails.
    std::pmr::vector<std::byte> result(result_size_, &memory_);
    if (result_size_ > 0) {
      host_arguments_.back().object = {.read = true, .written = true, .memory = result.data(), .size = result_size_};
    }

    HostArgumentStager stager(packed_, queue_, host_arguments_);
    stager.prepare();
    const std::pmr::vector<Argument> arguments = make_arguments();
    stager.copy_in();
    const bool ran = packed_.kernel.launch(&queue_, packed_.range, arguments);
    stager.copy_out(ran);

    if (packed_.returns_pointer) {
      return_pointer(result.data());
    } else {
      std::copy(result.begin(), result.end(), packed_.result.begin());
    }
  }

 private:
  std::string describe_parameter(size_t position) const { return packed_.kernel.checker.describe_parameter(position); }

  // What the kernel is given for that object. Null for an empty one.
  const Buffer* buffer_of(size_t index) const {
    const HostArgument& argument = host_arguments_[index];
    return argument.view ? &*argument.view : argument.object.buffer;
  }

  void check_is_supported() const {
    if (packed_.returns_pointer && !device_.info.has_addresses) {
      fail(Status::unsupported, "{} does not show the addresses of its buffers, so a kernel cannot return a pointer",
           device_.title());
    }
    if (packed_.returns_pointer && packed_.result.size() != sizeof(Reference)) {
      fail(Status::invalid_argument, "a returned pointer needs a gpushim_reference of {} bytes as the result, not {}",
           sizeof(Reference), packed_.result.size());
    }
    const auto& parameters = signature_.parameters;
    for (size_t position = 0; position < parameters.size(); ++position) {
      if (parameters[position].type != Type::native || device_.info.has_native_images) continue;
      fail(Status::unsupported, "{} takes an image or a sampler, which a packed call cannot pass on {}: use a launch",
           describe_parameter(position), device_.title());
    }
    const auto has_unknown_size = [](const Parameter& parameter) { return parameter.size == 0; };
    if (!signature_.known || std::any_of(parameters.begin(), parameters.end(), has_unknown_size)) {
      fail(Status::unsupported,
           "{} does not report the parameter offsets of {}, which the packed call needs: load it as PTX, or update the "
           "driver",
           device_.title(), signature_.name);
    }
  }

  // The result comes back through the last pointer parameter.
  size_t find_result_position() const {
    const auto& parameters = signature_.parameters;
    if (result_size_ == 0) return parameters.size();
    const auto last = std::find_if(parameters.rbegin(), parameters.rend(), can_be_pointer);
    if (last == parameters.rend())
      fail(Status::invalid_argument, "{} has no pointer parameter to return a result through", signature_.name);
    const size_t position = size_t(parameters.rend() - last) - 1;
    if (last->read_only || result_size_ < size_of(last->element)) {
      fail(Status::invalid_argument, "{} is the last pointer, and cannot take a result of {} bytes",
           describe_parameter(position), result_size_);
    }
    return position;
  }

  // The caller may count or leave out tail padding, and the result's pointer if that comes last.
  void check_parameters_size() const {
    uint64_t min_size = 0, end = 0, alignment = kPointerSize;
    for (size_t position = 0; position < signature_.parameters.size(); ++position) {
      const Parameter& parameter = signature_.parameters[position];
      end = parameter.offset + parameter.size;
      if (position != result_position_) min_size = end;
      alignment = std::max(alignment, largest_possible_alignment(parameter));
    }
    if (packed_.parameters.size() < min_size || packed_.parameters.size() > round_up(end, alignment)) {
      fail(Status::invalid_argument, "the parameters of {} take {} bytes, and the packed call has {}", signature_.name,
           end, packed_.parameters.size());
    }
  }

  [[noreturn]] void fail_for_size(std::string_view what, uint64_t size) const {
    fail(Status::limit_exceeded, "the packed call's {} has {}, above the largest buffer of {}, {}", what,
         describe_bytes(size), device_.title(), describe_bytes(device_.info.max_allocation));
  }

  // The parameter in which the object's pointer lies.
  size_t position_of(size_t index) const {
    const uint64_t offset = objects_[index].offset;
    for (size_t position = 0; position < signature_.parameters.size(); ++position) {
      const Parameter& parameter = signature_.parameters[position];
      if (offset < parameter.offset || offset - parameter.offset >= parameter.size) continue;
      const bool is_whole_parameter = offset == parameter.offset && can_be_pointer(parameter);
      const bool is_in_struct = (parameter.type == Type::bytes || parameter.type == Type::unknown) &&
                                device_.info.has_addresses &&
                                offset - parameter.offset + kPointerSize <= parameter.size;
      if (position == result_position_ || (!is_whole_parameter && !is_in_struct)) {
        fail(Status::invalid_argument, "{} {}, so the packed call's object {} cannot be at offset {}",
             describe_parameter(position),
             position == result_position_ ? "takes the result's address" : "holds no pointer there", index, offset);
      }
      return position;
    }
    fail(Status::invalid_argument, "the packed call's object {} is at offset {}, where {} has no parameter", index,
         offset, signature_.name);
  }

  // What is wrong with the object, or "".
  std::string problem_of(size_t index) const {
    const CallObject& object = objects_[index];
    if (object.buffer != nullptr) {
      if (object.buffer->pinned()) return "is a pinned buffer; give its host pointer as the memory";
      if (&object.buffer->device() != &device_) {
        return format("is a buffer on {}, while the kernel is on {}", object.buffer->device().title(), device_.title());
      }
    } else if (object.size > 0) {
      if (!object.is_movable() && object.memory == nullptr) return "has a size but no memory";
      if (object.is_movable() != (object.release != nullptr)) return "has only one of acquire and release";
      if (!object.read && !object.written) return "has neither GPUSHIM_READ nor GPUSHIM_WRITE";
    }
    const auto overlaps = [&](const CallObject& earlier) {
      return std::max(object.offset, earlier.offset) - std::min(object.offset, earlier.offset) < kPointerSize;
    };
    return std::any_of(objects_.data(), &object, overlaps) ? "is at the offset of an earlier one" : "";
  }

  bool may_use_in_place(const CallObject& object, const Parameter& parameter) const {
    if (object.is_movable() || is_checking()) return false;
    // What a kernel writes to an object that is only to be read must be dropped.
    if (!object.written && !parameter.read_only) return false;
    // A kernel may cast a pointer to its widest type. Only a CPU needs all 128 bytes of OpenCL C's to be aligned.
    const uint64_t widest = packed_.kernel.native.is_opencl_c && device_.facts.is_cpu ? 128 : 16;
    return uintptr_t(object.memory) % std::max(parameter.pointee_alignment, widest) == 0;
  }

  void add_object(size_t index) {
    const CallObject& object = objects_[index];
    const size_t position = position_of(index);
    if (const std::string problem = problem_of(index); !problem.empty()) {
      fail(Status::invalid_argument, "{} cannot take the packed call's object {}, which {}",
           describe_parameter(position), index, problem);
    }
    if (object.buffer == nullptr && object.size > device_.info.max_allocation) {
      fail_for_size(format("object {}", index), object.size);
    }
    HostArgument& argument = host_arguments_[index];
    argument.object = object;
    argument.position = position;
    argument.may_use_in_place = may_use_in_place(object, signature_.parameters[position]);
  }

  std::pmr::vector<Argument> make_arguments() {
    const auto& parameters = signature_.parameters;
    parameter_bytes_.assign(packed_.parameters.begin(), packed_.parameters.end());
    if (!parameters.empty()) parameter_bytes_.resize(parameters.back().offset + parameters.back().size);

    // An object is a buffer argument if it is a whole parameter. Inside a struct, its address is written into the
    // bytes.
    std::pmr::vector<Argument> arguments(parameters.size(), &memory_);
    for (size_t index = 0; index < objects_.size(); ++index) {
      const size_t position = host_arguments_[index].position;
      const Buffer* buffer = buffer_of(index);
      if (can_be_pointer(parameters[position])) {
        arguments[position] = {Type::buffer, Type::unknown, {.buffer = buffer}, 0};
      } else {
        const uint64_t address = buffer != nullptr ? buffer->address() : 0;
        std::memcpy(&parameter_bytes_[objects_[index].offset], &address, kPointerSize);
      }
    }
    for (size_t position = 0; position < parameters.size(); ++position) {
      if (arguments[position].type != Type::buffer) arguments[position] = argument_from_bytes(position);
    }
    return arguments;
  }

  // For a parameter that is not an object.
  Argument argument_from_bytes(size_t position) const {
    const Parameter& parameter = signature_.parameters[position];
    const std::byte* bytes = &parameter_bytes_[parameter.offset];
    uint64_t bits = 0;
    std::memcpy(&bits, bytes, std::min(parameter.size, kPointerSize));

    if (position == result_position_) {
      if (parameter.from_compiled_code && bits != 0) {
        fail(Status::invalid_argument,
             "{} is the last 64-bit word, so it takes the result's address, and yet it was given {}: "
             "compiled code does not tell pointers from integers, so put the result's pointer after them",
             describe_parameter(position), bits);
      }
      return {Type::buffer, Type::unknown, {.buffer = buffer_of(objects_.size())}, 0};
    }
    if (is_passed_by_value(parameter.type)) return {Type::bytes, Type::unknown, {.bytes = bytes}, parameter.size};
    if (parameter.type == Type::buffer && bits != 0) {
      if (!packed_.kernel.native.is_opencl_c) return {Type::address, Type::unknown, {bits}, 1};
      fail(Status::invalid_argument, "{} is not null, and no object of the packed call is at its offset, {}",
           describe_parameter(position), parameter.offset);
    }
    // A null pointer, a native handle, or the size of local memory.
    return {parameter.type, Type::unknown, {bits}, bits};
  }

  // Turns the device address that the kernel stored into an object's index and an offset.
  void return_pointer(const std::byte* stored) const {
    uint64_t address = 0;
    std::memcpy(&address, stored, kPointerSize);
    Reference reference{-1, 0};
    // A pointer just past an object's end counts, unless it is inside another.
    for (size_t index = 0; index < objects_.size() && address != 0; ++index) {
      const Buffer* buffer = buffer_of(index);
      if (buffer == nullptr || address < buffer->address() || address - buffer->address() > buffer->size) continue;
      const uint64_t offset = address - buffer->address();
      if (reference.object < 0 || offset < buffer->size) reference = {int64_t(index), offset};
      if (offset < buffer->size) break;
    }
    if (address != 0 && reference.object < 0) {
      fail(Status::invalid_argument, "{} returned the pointer {:#x}, which is in none of the call's objects",
           signature_.name, address);
    }
    std::memcpy(packed_.result.data(), &reference, sizeof reference);
  }

  const PackedCall& packed_;
  const std::vector<CallObject>& objects_;
  const Signature& signature_;
  Device& device_;
  Queue& queue_;
  const uint64_t result_size_;
  size_t result_position_ = 0;         // past the last if there is no result
  std::array<std::byte, 4096> stack_;  // so that most calls make no heap allocation
  std::pmr::monotonic_buffer_resource memory_{stack_.data(), stack_.size()};
  std::pmr::vector<HostArgument> host_arguments_;
  std::pmr::vector<std::byte> parameter_bytes_{&memory_};
};

}  // namespace

void run_packed_call(const PackedCall& packed) {
  const Queue& queue = packed.kernel.device().queue_or_default(packed.queue, "kernel");
  if (queue.is_capturing()) throw CaptureConflict("a packed call");
  PackedLaunch(packed).run();
}

}  // namespace shim::runtime
