// What the trace does around the CUDA calls that queue work, load code or look up functions.
#include "loader/forward/cuda/call.hpp"

#include <dlfcn.h>

#include "loader/forward/cuda/cupti.hpp"
#include "loader/forward/number_text.hpp"
#include "support/text.hpp"
#include "support/trace/saved_programs.hpp"

namespace shim::forward::cuda {
namespace {

constexpr size_t kUsualLaunchText = 256;

// Until the program has begun a capture, a launch need not ask whether its stream is capturing.
std::atomic<bool> has_begun_capture{false};

void say_once_that_events_are_used(const char* reason) {
  static constinit std::atomic<bool> has_said{false};
  if (has_said.load(std::memory_order_relaxed)) return;
  const bool is_first = !has_said.exchange(true);
  if (is_first) trace::warn(format("timing CUDA's work between events, which overstates short kernels: {}", reason));
}

// `none` means a device's memory.
trace::HostMemory memory_at(const Queries& cu, CopyEnd end) {
  if (end == kOnDevice) return trace::HostMemory::none;
  // The driver does not know pageable memory at all.
  unsigned type = 0;
  if (cu.cuPointerGetAttribute(&type, shim::cuda::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, end) != kSuccess)
    return trace::HostMemory::pageable;
  return type == shim::cuda::CU_MEMORYTYPE_HOST ? trace::HostMemory::pinned : trace::HostMemory::none;
}

// After any other failure, the image may not be safe to read.
bool has_read_image(int status) {
  return status == kSuccess || status == shim::cuda::CUDA_ERROR_INVALID_PTX ||
         status == shim::cuda::CUDA_ERROR_UNSUPPORTED_PTX_VERSION || status == shim::cuda::CUDA_ERROR_NO_BINARY_FOR_GPU;
}

bool wants_code() { return trace::needs().arguments || trace::is_saving_programs(); }

}  // namespace

void Call::begins_capture() { has_begun_capture = true; }

[[gnu::hot]] bool Call::prepare_for_work(CUstream stream) {
  const char* reason_for_events = trace::needs().device_times ? cupti::use(queries().driver_version) : nullptr;
  // An event that is recorded during a capture would become part of the program's graph.
  if (reason_for_events != nullptr || has_begun_capture) {
    const Queries& cu = queries();
    int capture_status = 0;
    const int status = cu.cuStreamIsCapturing(stream, &capture_status);
    is_captured_ = capture_status != 0;
    if (is_captured_ || (status != kSuccess && cu.cuStreamIsCapturing.address != nullptr)) return false;
  }
  if (reason_for_events != nullptr) say_once_that_events_are_used(reason_for_events);
  return reason_for_events != nullptr;
}

[[gnu::hot]] void Call::queues_work(CUstream stream, const char* name) {
  label_.name = name;
  if (prepare_for_work(stream)) timed_ = start_timing(queries(), stream);
}

void Call::queues_fill(CUstream stream, uint64_t size) {
  bytes = size;
  queues_work(stream, kFill);
}

void Call::queues_copy(CUstream stream, CopyEnd destination, CopyEnd source, uint64_t size) {
  bytes = size;
  if (!prepare_for_work(stream)) return;
  const trace::HostMemory to = memory_at(queries(), destination), from = memory_at(queries(), source);
  if (from == trace::HostMemory::none) {
    label_.name = to == trace::HostMemory::none ? kCopyOnDevice : kCopyToHost;
  } else {
    label_.name = to == trace::HostMemory::none ? kCopyToDevice : kCopyOnHost;
  }
  label_.host_memory = from == trace::HostMemory::none || to == trace::HostMemory::pageable ? to : from;
  timed_ = start_timing(queries(), stream);
}

[[gnu::hot]] void Call::after_work() {
  label_.bytes = bytes;
  if (timed_) stop_timing(*timed_, succeeded ? &label_ : nullptr);
}

[[gnu::hot]] void Call::after_launch(CUfunction kernel, void** pointers, void** extra) {
  label_.kernel = describe_kernel(queries(), kernel, succeeded);
  after_work();
  if (label_.kernel == nullptr) return;
  kernel_name_ = label_.kernel->name;
  has_lasting_kernel_name_ = true;
  has_plain_texts_ = label_.kernel->has_plain_name;  // the arguments are only numbers and identifiers
  if (!succeeded || !trace::needs().details) return;
  more_arguments_.reserve(kUsualLaunchText);
  label_.kernel->append_arguments(more_arguments_, pointers, extra);
}

void Call::show_launch_config(std::span<const unsigned, 8> numbers, CUstream stream) {
  if (!trace::needs().arguments) return;
  constexpr std::array<std::string_view, 8> kLabels{", gridDim=[",        " ",          " ", "], blockDim=[", " ", " ",
                                                    "], sharedMemBytes=", ", numAttrs="};
  more_arguments_.reserve(kUsualLaunchText);
  for (size_t index = 0; index < kLabels.size(); ++index) {
    more_arguments_ += kLabels[index];
    append_decimal(more_arguments_, numbers[index]);
  }
  more_arguments_ += ", hStream=";
  append_hexadecimal(more_arguments_, reinterpret_cast<uintptr_t>(stream));
}

// Starting CUPTI at the first launch would be too late if that launch were part of a capture.
void Call::after_init() const {
  if (trace::needs().device_times) cupti::use(queries().driver_version);
}

// cuGetProcAddress chooses among a function's versions and stream suffixes. The export that has the same address is the
// one that it chose.
void Call::after_look_up(void** address) {
  if (*address == nullptr || depth() > 1) return;
  Dl_info exported{};
  const bool is_export = dladdr(*address, &exported) != 0 && exported.dli_saddr == *address;
  Function* function = is_export ? kFunctions.find(exported.dli_sname) : nullptr;
  if (function != nullptr) {
    *address = kFunctions.wrap(*function, {*address});
  } else {
    more_arguments_ = ", unknown to gpushim and not traced";
  }
}

void Call::after_load(int status, const void* const* program, const void* image, const JitOptions& options) {
  if (has_read_image(status) && image != nullptr && wants_code())
    record_code(status, program, Image::at(image), options);
}

void Call::after_load_of_file(int status, const void* const* program, const char* path, const JitOptions& options) {
  if (!has_read_image(status) || !wants_code()) return;
  constexpr uint64_t kMaxFileSize = uint64_t{1} << 30;
  const std::string content = read_file(path, kMaxFileSize);
  record_code(status, program, Image::of(content), options);
}

void Call::after_link_input(int status, const void* data, size_t size, const JitOptions& options) {
  if (has_read_image(status) && wants_code())
    record_code(status, nullptr, Image::of({static_cast<const char*>(data), size}), options);
}

void Call::record_code(int status, const void* const* program, const Image& image, const JitOptions& options) {
  if (trace::is_saving_programs()) trace::save_program("CUDA", image.bytes, image.extension, options.text());
  if (!image.is_ptx() || !trace::needs().arguments) return;
  if (status != kSuccess) {
    build_log = error_log_of(queries(), image);
  } else if (program != nullptr) {
    remember_ptx(*program, image.bytes);
  }
}

void Call::after_primary_context_change(CUdevice device) const {
  unsigned flags = 0;
  int is_active = 0;
  queries().cuDevicePrimaryCtxGetState(device, &flags, &is_active);
  resume_event_timers(nullptr, is_active != 0 ? std::nullopt : std::optional(device));
}

}  // namespace shim::forward::cuda
