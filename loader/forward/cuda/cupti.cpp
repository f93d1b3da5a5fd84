// CUPTI fills buffers with records, and hands each one back on a thread of its own when it is full or is flushed.
#include "loader/forward/cuda/cupti.hpp"

#include <array>
#include <cstdlib>
#include <map>

#include "loader/forward/call.hpp"
#include "loader/forward/cuda/cupti_search.hpp"
#include "loader/forward/linking.hpp"
#include "loader/forward/loaded_files.hpp"
#include "support/demangle.hpp"
#include "support/once.hpp"
#include "support/text.hpp"
#include "support/trace/interposer.hpp"

namespace shim::forward::cupti {
namespace {

constexpr std::array kRecordKinds{kKernelRecord, kCopyRecord, kPeerCopyRecord, kFillRecord};
constexpr const char* kProgramUsesCupti = "the program uses CUPTI itself";

// These are set before CUPTI is started, and do not change after.
Functions functions;
uint64_t clock_offset = 0;  // what turns CUPTI's time into the trace's, modulo 2^64

// The state is one of: not tried, on, or off for a reason.
std::atomic<bool> is_reporting{false};
std::atomic<const char*> reason_for_off{nullptr};

std::mutex& state_mutex() {
  static constinit PerProcess<std::mutex> mutex;
  return mutex.get([](const std::mutex* /*inherited*/) { return std::mutex(); });
}

const char* name_of_copy(int kind) {
  if (kind == kHostToDevice || kind == kHostToArray) return kCopyToDevice;
  if (kind == kDeviceToHost || kind == kArrayToHost) return kCopyToHost;
  if (kind == kHostToHost) return kCopyOnHost;
  return kind == kPeerToPeer ? kCopyBetweenDevices : kCopyOnDevice;
}

trace::HostMemory host_memory_of(const MemoryRecord& copy) {
  if (copy.source_kind == kPageable || copy.destination_kind == kPageable) return trace::HostMemory::pageable;
  if (copy.source_kind == kPinned || copy.destination_kind == kPinned) return trace::HostMemory::pinned;
  return trace::HostMemory::none;
}

// Turns the records of one buffer into events. Most of them repeat a few names.
class RecordReader {
 public:
  void read(const void* record) {
    const int kind = *static_cast<const int*>(record);
    trace::Event event{.kind = trace::Kind::work, .source = "CUDA", .name = "", .track = 0};
    if (kind == kKernelRecord) {
      const auto& kernel = *static_cast<const KernelRecord*>(record);
      const KernelName& name = name_of_kernel(kernel.name);
      event.name = name.text;
      event.needs_no_escaping = name.is_plain;
      event.kernel = event.name;
      emit(event, kernel);
    } else if (kind == kCopyRecord || kind == kPeerCopyRecord || kind == kFillRecord) {
      const auto& copy = *static_cast<const MemoryRecord*>(record);
      event.name = kind == kFillRecord ? kFill : name_of_copy(copy.copy_kind);
      event.bytes = copy.bytes;
      if (kind == kCopyRecord) event.host_memory = host_memory_of(copy);
      emit(event, copy);
    }
  }

 private:
  struct TrackNames {
    std::string device, stream;
  };

  struct KernelName {
    std::string text;
    bool is_plain = false;
  };

  const KernelName& name_of_kernel(const char* symbol) {
    KernelName& name = kernel_names_[symbol];
    if (!name.text.empty()) return name;
    name.text = symbol != nullptr ? demangled_name(symbol) : "unnamed kernel";
    name.is_plain = trace::is_plain_text(name.text);
    return name;
  }

  template <class Record>
  void emit(trace::Event& event, const Record& record) {
    if (record.start == 0 || record.end < record.start) return;  // it has not finished
    // CUPTI numbers the streams of the whole process.
    TrackNames& names = track_names_[record.stream];
    if (names.device.empty()) names = {format("cuda:{}", record.device), format("stream {}", record.stream)};
    event.start = record.start + clock_offset;
    event.duration = record.end - record.start;
    event.track = kFirstCuptiTrack + record.stream;
    event.device = names.device;
    event.track_name = names.stream;
    trace::emit(event);
  }

  std::map<const char*, KernelName> kernel_names_;  // the records of one kernel share the pointer to its name
  std::map<uint32_t, TrackNames> track_names_;
};

void request_buffer(uint8_t** buffer, size_t* size, size_t* max_records) {
  constexpr size_t kBufferSize = 1 << 20;  // about 5000 records
  *buffer = static_cast<uint8_t*>(std::malloc(kBufferSize));
  *size = *buffer != nullptr ? kBufferSize : 0;
  *max_records = 0;  // as many as fit
}

void complete_buffer(void* /*context*/, uint32_t /*stream*/, uint8_t* buffer, size_t /*size*/, size_t used_size) try {
  const std::unique_ptr<uint8_t, void (*)(void*)> owner(buffer, std::free);
  RecordReader reader;
  void* record = nullptr;
  while (functions.cuptiActivityGetNextRecord(buffer, used_size, &record) == 0) reader.read(record);
} catch (const std::exception&) {
  // The trace loses the rest of these times.
}

void flush_records() {
  const std::lock_guard lock(state_mutex());
  if (is_reporting) functions.cuptiActivityFlushAll(kForcedFlush);
}

void disable_records() {
  for (const int kind : kRecordKinds) functions.cuptiActivityDisable(kind);
}

// Returns "" if it has started, and otherwise the reason why not.
std::string start(int driver_version) {
  if (!environment_variable("CUDA_INJECTION64_PATH").empty()) return "another profiler is attached to the program";
  // Only the interposer sees a program's calls of CUPTI, and can give way later.
  if (!kIsInterposer && is_loaded()) return "the program has loaded CUPTI itself";
  std::string reason;
  const std::optional<Functions> loaded = load(driver_version, reason);
  if (!loaded) return reason;
  functions = *loaded;

  int status = functions.cuptiActivityRegisterCallbacks(request_buffer, complete_buffer);
  uint64_t cuptis_time = 0;
  if (status == 0) status = functions.cuptiGetTimestamp(&cuptis_time);
  clock_offset = trace::now() - cuptis_time;
  for (const int kind : kRecordKinds) {
    if (status == 0) status = functions.cuptiActivityEnable(kind);
  }
  if (status == 0) return "";

  disable_records();
  const char* text = nullptr;
  functions.cuptiGetResultString(status, &text);
  return format("CUPTI did not start: {} ({})", text != nullptr ? text : "unknown error", status);
}

}  // namespace

const char* use(int driver_version) {
  if (const trace::Interposer* interposer = trace::find_interposer()) return interposer->use_cupti(driver_version);
  if (is_reporting || reason_for_off != nullptr) return reason_for_off;

  const std::lock_guard lock(state_mutex());
  if (is_reporting || reason_for_off != nullptr) return reason_for_off;
  std::string reason = start(driver_version);
  if (reason.empty()) {
    trace::set_profiled_source("CUDA");
    trace::add_work_collector(flush_records);
    is_reporting = true;
  } else {
    reason_for_off = (new std::string(std::move(reason)))->c_str();  // exit handlers may still ask for it
  }
  return reason_for_off;
}

void give_way(const void* programs_function) {
  if (reason_for_off != nullptr) return;
  const std::lock_guard lock(state_mutex());
  reason_for_off = kProgramUsesCupti;
  if (!is_reporting) return;
  is_reporting = false;
  trace::set_profiled_source(nullptr);
  // The program's callbacks must never be handed one of our buffers, so all are taken back.
  disable_records();
  functions.cuptiActivityFlushAll(kForcedFlush);

  // The driver stays with the first copy of CUPTI that it has served, even after cuptiFinalize.
  const std::string ours = file_containing(reinterpret_cast<const void*>(functions.cuptiActivityEnable));
  const std::string theirs = file_containing(programs_function);
  if (ours == theirs) return;
  trace::warn(
      format("the program's profiler will see nothing, because the trace has started {} and not {}; set "
             "GPUSHIM_CUPTI_LIBRARY to the program's file, or to off",
             string_literal(ours, kMaxQuotedPath), string_literal(theirs, kMaxQuotedPath)));
}

}  // namespace shim::forward::cupti
