// Times a forwarded call, and sends it to the trace.
#include "loader/forward/call.hpp"

#include "loader/traced_call.hpp"
#include "support/text.hpp"

namespace shim::forward {
namespace {

thread_local int call_depth = 0;

const loader::CallDescription& description_of(Function& function, const loader::Api& api) {
  loader::CallDescription* description = function.description;
  if (description == nullptr) {
    auto made = std::make_unique<loader::CallDescription>(api, function.symbol, function.parameters);
    // If another thread has won, this sets `description` to that thread's.
    const bool won = function.description.compare_exchange_strong(description, made.get());
    if (won) description = made.release();
  }
  return description->parsed();
}

}  // namespace

[[gnu::hot]] Call::Call(const FunctionTable& table, size_t index, Callee callee) noexcept
    : callee(callee), table_(table), function_(table.functions[index]) {
  ++call_depth;
}

[[gnu::hot]] Call::~Call() { --call_depth; }

int Call::depth() { return call_depth; }

[[gnu::hot]] void Call::start() noexcept {
  in_driver_.emplace(table_.api.source, function_.symbol);
  start_ = trace::now();
}

[[gnu::hot]] void Call::stop(loader::TracedValue result) noexcept {
  end_ = trace::now();
  in_driver_.reset();
  succeeded = result.is_status() ? result.bits == 0 : result.bits != 0;
}

[[gnu::hot]] void Call::emit(std::span<const loader::TracedValue> arguments, loader::TracedValue result) const noexcept
    try {
  const loader::FinishedCall call{
      .api = table_.api,
      .function = description_of(function_, table_.api),
      .symbol = function_.symbol,
      .arguments = arguments,
      .result = result,
      .start = start_,
      .duration = end_ - start_,
      .bytes = succeeded ? bytes : 0,
      .kernel = kernel_name_,
      .more_arguments = more_arguments_,
      .has_plain_texts = has_plain_texts_ || (kernel_name_.empty() && more_arguments_.empty()),
      .has_lasting_names = has_lasting_kernel_name_ || kernel_name_.empty(),
      .is_captured = is_captured_};
  call.emit();
  if (build_log.empty()) return;
  for (const std::string_view line : split(trim(build_log), '\n'))
    trace::line(table_.api.source, format("build log: {}", line));
} catch (const std::exception&) {
  // The call has been made, and its caller must get the result even if there is no memory for the event.
}

void Call::record_creation(const char* what, uint64_t handle, uint64_t size) {
  if (size != 0) bytes = size;
  if (handle != 0) trace::acquired(table_.api.source, what, handle, size, function_.symbol);
}

}  // namespace shim::forward
