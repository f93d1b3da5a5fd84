// Adds up the trace, and prints where the time went, what failed and what leaked when it ends.
#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "support/text.hpp"
#include "support/trace/sink.hpp"
#include "support/trace/sinks/object_ledger.hpp"
#include "support/trace/sinks/time_union.hpp"

namespace shim::trace {
namespace {

// One row of a table. The times are in nanoseconds.
struct Totals {
  uint64_t calls = 0, call_time = 0;
  uint64_t runs = 0, device_time = 0;  // of the work on a device
  uint64_t bytes = 0;
};

double milliseconds(uint64_t nanoseconds) { return double(nanoseconds) / 1e6; }

// The tables differ in their headings and in their first four columns.
struct TableLayout {
  const char* heading;
  std::string (*row_text)(const Totals& row, std::string_view source, const std::string& name);
};

std::string function_row(const Totals& row, std::string_view source, const std::string& name) {
  const std::string label = source.empty() ? "range " + string_literal(name) : format("[{}] {}", source, name);
  return format("{:>10} {:>12.3f} {:>12.3f} {:>14}  {}\n", row.calls, milliseconds(row.call_time),
                double(row.call_time) / 1e3 / double(row.calls), row.bytes, label);
}

// A kernel in a graph runs with no call of its own, and one that was not timed has a call and no run.
std::string kernel_row(const Totals& row, std::string_view source, const std::string& name) {
  const std::string device_time = row.runs != 0 ? format("{:.3f}", milliseconds(row.device_time)) : "-";
  return format("{:>10} {:>12.3f} {:>12} {:>14}  [{}] {}\n", std::max(row.calls, row.runs), milliseconds(row.call_time),
                device_time, row.bytes, source, string_literal(name));
}

std::string copy_row(const Totals& row, std::string_view source, const std::string& name) {
  const bool has_rate = row.bytes != 0 && row.device_time != 0;
  const std::string rate = has_rate ? format("{:.2f}", double(row.bytes) / double(row.device_time)) : "-";
  return format("{:>10} {:>12} {:>12.3f} {:>14}  [{}] {}\n", row.runs, rate, milliseconds(row.device_time), row.bytes,
                source, name);
}

std::string failure_row(const Totals& row, std::string_view source, const std::string& name) {
  return format("{:>10}  [{}] {}\n", row.calls, source, name);
}

// Names are in the last column, so that a long one cannot misalign the rest.
constexpr TableLayout kKernelTable{"     calls    calls, ms   device, ms          bytes  kernel", kernel_row};
constexpr TableLayout kCopyTable{"     count         GB/s   device, ms          bytes  copy or other work", copy_row};
constexpr TableLayout kFunctionTable{"     calls    calls, ms     each, us          bytes  function", function_row};
constexpr TableLayout kFailureTable{"    failed  status and function", failure_row};

class Table {
 public:
  // Every traced call comes here, so a row that exists is found with no allocation.
  Totals& row(std::string_view source, std::string_view name) {
    const auto found = rows_.find({source, name});
    if (found != rows_.end()) return found->second->totals;
    auto made = std::make_unique<Row>(Row{source, std::string(name), {}});
    const Key key{source, made->name};
    return rows_.emplace(key, std::move(made)).first->second->totals;
  }

  // Like row(), for a name that its address identifies. A kernel's name runs to hundreds of bytes, and by its next
  // launch neither it nor its row's copy is in the processor's cache. This reads neither.
  Totals& row_by_address(std::string_view source, std::string_view name) {
    auto& [address, totals] = recent_[reinterpret_cast<uintptr_t>(name.data()) / 8 % recent_.size()];
    if (address != name.data()) {
      totals = &row(source, name);
      address = name.data();
    }
    return *totals;
  }

  // The row with the most time on a device comes first, and among the rest the one with the most time in calls.
  std::string text(const TableLayout& layout) const {
    std::map<std::string, const Row*> sorted;
    for (const auto& [key, row] : rows_) {
      const Totals& totals = row->totals;
      sorted[format("{:020}{:020}{}{}", ~totals.device_time, ~totals.call_time, row->name, row->source)] = row.get();
    }
    std::string text = rows_.empty() ? "" : format("\n{}\n", layout.heading);
    for (const auto& [order, row] : sorted) text += layout.row_text(row->totals, row->source, row->name);
    return text;
  }

 private:
  struct Row {
    std::string_view source;
    std::string name;
    Totals totals;
  };
  using Key = std::pair<std::string_view, std::string_view>;  // the source, and the name in the row
  struct HashOfName {
    size_t operator()(const Key& key) const { return std::hash<std::string_view>()(key.second); }
  };

  std::unordered_map<Key, std::unique_ptr<Row>, HashOfName> rows_;
  std::array<std::pair<const char*, Totals*>, 509> recent_{};  // direct-mapped
};

struct DeviceUse {
  TimeUnion busy;
  bool is_timed_by_events = false;
};

std::string time_line(uint64_t nanoseconds, std::string_view what) {
  return format("{:>14.3f} ms  {}\n", milliseconds(nanoseconds), what);
}

std::string device_lines(const std::string& device, DeviceUse& use) {
  const TimeUnion::Totals busy = use.busy.finish();
  const double idle_share = double(busy.uncovered) / double(std::max<uint64_t>(busy.covered + busy.uncovered, 1));
  const char* caveat = use.is_timed_by_events ? ", as timed between events, which overstates short work" : "";
  return time_line(busy.covered, format("{} was busy{}", device, caveat)) +
         time_line(busy.uncovered,
                   format("{} was idle between its first and last work ({:.0f}%), for at most {:.3f} ms", device,
                          100 * idle_share, milliseconds(busy.longest_gap)));
}

class SummarySink final : public Sink {
 public:
  explicit SummarySink(const Process& process) : title_(process.title()) {}

  [[gnu::hot]] void on_event(const Event& event) override {
    switch (event.kind) {
      case Kind::call: return add_call(event, event.source);
      case Kind::range: return add_call(event, "");
      case Kind::work: return add_work(event);
      case Kind::note: break;
    }
  }

  void on_acquired(const NewObject& object) override { objects_.add(object); }
  void on_references_changed(const char* what, uint64_t handle, int change) override {
    objects_.change_references(what, handle, change);
  }
  void on_retired(const char* what, uint64_t handle) override { objects_.retire(what, handle); }

  // It is one write, so that the summaries of several processes do not mix.
  [[gnu::cold]] void finish() override {
    std::string text = format("[gpushim] summary of {}\n\n", title_);
    text += time_line(last_end_ - std::min(first_start_, last_end_), "from the first call to the last");
    text += time_line(waiting_.finish().covered, "waiting for a device");
    text += time_line(compiling_.finish().covered, "compiling and loading programs");
    for (auto& [device, use] : devices_) text += device_lines(device, use);
    text += kernels_.text(kKernelTable);
    text += copies_.text(kCopyTable);
    text += functions_.text(kFunctionTable);
    text += failures_.text(kFailureTable);
    Output().write(text + '\n' + objects_.text());
  }

  void before_fatal_crash() override { finish(); }
  void on_crash(std::string_view report) override { console::write(console::Stream::errors, report); }
  Needs needs() const override { return {.device_times = true}; }

 private:
  void add_call(const Event& event, std::string_view source) {
    first_start_ = std::min(first_start_, event.start);
    last_end_ = std::max(last_end_, event.start + event.duration);
    const auto row_of = event.has_lasting_names ? &Table::row_by_address : &Table::row;
    Totals& function = (functions_.*row_of)(source, event.name);
    ++function.calls;
    function.call_time += event.duration;
    function.bytes += event.bytes;

    if (event.activity == Activity::waiting) waiting_.add(event.start, event.duration);
    if (event.activity == Activity::compiling) compiling_.add(event.start, event.duration);
    if (!event.failure.empty()) {
      ++failures_.row(source, format("{} from {}", event.failure, event.name)).calls;
    } else if (!event.kernel.empty() && !event.is_captured) {
      Totals& kernel = (kernels_.*row_of)(source, event.kernel);
      ++kernel.calls;
      kernel.call_time += event.duration;
    }
  }

  void add_work(const Event& event) {
    Totals& row = event.kernel.empty() ? copies_.row(event.source, name_with_host_memory(event))
                                       : kernels_.row(event.source, event.kernel);
    ++row.runs;
    row.device_time += event.duration;
    row.bytes += event.bytes;

    DeviceUse& device = devices_[std::string(event.device)];
    device.busy.add(event.start, event.duration);
    device.is_timed_by_events |= event.is_timed_by_events;
  }

  static std::string name_with_host_memory(const Event& event) {
    if (event.host_memory == HostMemory::none) return std::string(event.name);
    return format("{}, {} memory", event.name, name_of(event.host_memory));
  }

  const std::string title_;
  uint64_t first_start_ = UINT64_MAX, last_end_ = 0;
  // Calls nest, and threads overlap. These have the time in which at least one thread was in such a call.
  TimeUnion waiting_, compiling_;
  std::map<std::string, DeviceUse> devices_;
  Table functions_, kernels_, copies_, failures_;
  ObjectLedger objects_;
};

}  // namespace

std::unique_ptr<Sink> make_summary_sink(const Process& process) { return std::make_unique<SummarySink>(process); }

}  // namespace shim::trace
