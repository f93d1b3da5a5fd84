// This runs for every traced call, so the usual arguments are written with no allocation and no function call.
#include "loader/traced_call.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "support/text.hpp"
#include "support/trace/buffer_writer.hpp"

namespace shim::loader {
namespace {

using Kind = TracedValue::Kind;
using trace::BufferWriter;

// The room for one argument with its label. A string is cut at 200 bytes, which take up to 805 when quoted and escaped.
constexpr size_t kMaxArgumentSize = 1024;

BufferWriter put_text(BufferWriter writer, std::string_view text) {
  writer.put(text.substr(0, kMaxArgumentSize - sizeof(CallDescription::Label)));
  return writer;
}

// Few arguments are floats, strings or structs, so these stay out of line.
[[gnu::noinline]] BufferWriter put_unusual_value(BufferWriter writer, Kind kind, uint64_t bits) {
  if (kind == Kind::opaque) return put_text(writer, "{...}");
  if (kind == Kind::real) return put_text(writer, format("{}", std::bit_cast<float>(uint32_t(bits))));
  if (bits == 0) return put_text(writer, "NULL");
  return put_text(writer, string_literal(reinterpret_cast<const char*>(bits)));
}

[[gnu::always_inline]] inline BufferWriter put_value(BufferWriter writer, Kind kind, uint64_t bits) {
  if (kind == Kind::unsigned_number) {
    writer.put_decimal(bits);
  } else if (kind == Kind::signed_number) {
    writer.put_decimal(int64_t(bits));
  } else if (kind != Kind::address) {
    return put_unusual_value(writer, kind, bits);
  } else if (bits == 0) {
    writer.put("NULL");
  } else {
    writer.put("0x");
    writer.put_hexadecimal(bits);
  }
  return writer;
}

// The value that a pointer argument points to, or 0 for a null pointer.
uint64_t pointee_of(const TracedValue& pointer) {
  uint64_t bits = 0;
  if (pointer.bits != 0) std::memcpy(&bits, reinterpret_cast<const void*>(pointer.bits), pointer.pointee_size);
  const bool needs_sign_extension =
      pointer.pointee_kind == Kind::signed_number && pointer.pointee_size == sizeof(int32_t);
  return needs_sign_extension ? uint64_t(int32_t(bits)) : bits;
}

// A driver's function returns a status, an object or nothing.
std::string text_of_result(const Api& api, TracedValue result) {
  if (result.kind == Kind::opaque) return "void";
  if (result.is_status()) return api.status_name(int32_t(result.bits));
  std::array<char, kMaxArgumentSize> text;
  return {text.data(), put_value({text.data()}, result.kind, result.bits).cursor};
}

// The status of a call that has failed, or "". A function that returns an object has its status in errcode_ret.
std::string failure_of(const FinishedCall& call) {
  const size_t position = call.result.is_status() ? CallDescription::kResult : call.function.status_position;
  const auto status = int32_t(position != CallDescription::kNone ? call.value_at(position) : 0);
  if (status == 0 || status == call.api.not_ready_status) return "";
  return call.api.status_name(status);
}

// Such as "[640 480]".
BufferWriter put_sizes(BufferWriter writer, const TracedValue& sizes, uint64_t count) {
  for (size_t axis = 0; axis < count; ++axis) {
    writer.put_char(axis == 0 ? '[' : ' ');
    writer.put_decimal(reinterpret_cast<const size_t*>(sizes.bits)[axis]);
  }
  writer.put_char(']');
  return writer;
}

// Writes an argument that is not shown as a plain number or address.
[[gnu::noinline]] BufferWriter put_special_argument(BufferWriter writer, const FinishedCall& call, size_t position) {
  const CallDescription::Parameter& parameter = call.function.parameters[position];
  const TracedValue& argument = call.arguments[position];
  if (argument.bits != 0 && position == call.function.status_position)
    return put_text(writer, call.api.status_name(int32_t(call.value_at(position))));
  if (argument.bits != 0 && parameter.is_sizes) {
    const size_t work_dim_position = call.function.work_dim_position;
    const uint64_t count = work_dim_position != CallDescription::kNone ? call.value_at(work_dim_position) : 3;
    if (count >= 1 && count <= 3) return put_sizes(writer, argument, count);
  }
  // A call that failed may have left its outputs uninitialised.
  const bool shows_pointee =
      parameter.shows_pointee && argument.pointee_size != 0 && argument.bits != 0 && call.succeeded();
  const uint64_t value = shows_pointee ? call.value_at(position) : argument.bits;
  if (parameter.namer != nullptr && shows_pointee == parameter.shows_pointee) {
    const std::string name = parameter.namer(value);
    if (!name.empty()) return put_text(writer, name);
  }
  return put_value(writer, shows_pointee ? argument.pointee_kind : argument.kind, value);
}

// The arguments as text, such as "dptr=0x7f3a00000000, bytesize=4096".
class ArgumentText {
 public:
  void write(const FinishedCall& call, trace::Event& event) {
    BufferWriter writer{text_.data()};
    bool has_string = call.result.kind == Kind::text || !call.has_plain_texts;
    const CallDescription::Parameter* parameter = call.function.parameters.data();
    size_t position = 0;
    for (const TracedValue& argument : call.arguments) {
      if (room_after(writer) < kMaxArgumentSize) break;  // long strings have filled the buffer
      // This copies the label's padding too, and the argument then overwrites it.
      std::memcpy(writer.cursor, &parameter->label.letters, sizeof parameter->label.letters);
      writer.cursor += parameter->label.size;
      writer = parameter->is_plain ? put_value(writer, argument.kind, argument.bits)
                                   : put_special_argument(writer, call, position);
      has_string |= argument.kind == Kind::text || argument.pointee_kind == Kind::text;
      if (position == call.function.launched_kernel_position)
        event.kernel_name_offset = size_t(writer.cursor - text_.data());
      ++position;
      ++parameter;
    }
    writer.put(call.more_arguments.substr(0, room_after(writer)));
    event.arguments = {text_.data(), writer.cursor};
    event.needs_no_escaping = !has_string;
  }

 private:
  size_t room_after(BufferWriter writer) const { return size_t(text_.data() + text_.size() - writer.cursor); }

  std::array<char, 4 * kMaxArgumentSize> text_;
};

// Tells the trace which objects a call of gpushim's own has named, created, retained or released.
void record_effects(const FinishedCall& call) {
  const CallDescription& function = call.function;
  if (function.created_kernel_position != CallDescription::kNone) {
    const auto* name = reinterpret_cast<const char*>(call.value_at(function.kernel_name_position));
    trace::name_kernel(call.value_at(function.created_kernel_position), name);
  }
  for (const CallDescription::Effect& effect : function.effects) {
    const uint64_t handle = call.value_at(effect.handle_position);
    switch (effect.action) {
      case CallDescription::Action::create:
        // The handle is null if the caller did not ask for an event.
        if (handle != 0)
          trace::acquired(call.api.source, effect.what, handle, effect.has_size ? call.bytes : 0, call.symbol);
        break;
      case CallDescription::Action::retain: trace::retained(effect.what, handle); break;
      case CallDescription::Action::release: trace::released(effect.what, handle); break;
    }
  }
}

}  // namespace

uint64_t FinishedCall::value_at(size_t position) const {
  if (position == CallDescription::kResult) return result.bits;
  return function.parameters[position].shows_pointee ? pointee_of(arguments[position]) : arguments[position].bits;
}

[[gnu::hot]] void FinishedCall::emit() const {
  const std::string failure = failure_of(*this);
  const bool is_blocking =
      function.blocking_position != CallDescription::kNone && value_at(function.blocking_position) != 0;
  trace::Event event{.kind = trace::Kind::call,
                     .source = api.source,
                     .name = symbol,
                     .start = start,
                     .duration = duration,
                     .kernel = kernel,
                     .bytes = bytes,
                     .has_lasting_names = has_lasting_names,
                     .failure = failure,
                     .activity = is_blocking ? trace::Activity::waiting : function.activity,
                     .is_captured = is_captured};
  if (!trace::needs().arguments) return trace::emit(event);

  ArgumentText text;
  text.write(*this, event);
  const std::string result_text = text_of_result(api, result);
  event.result = result_text;
  trace::emit(event);
}

[[gnu::noinline]] Entry::CallScope::CallScope(const Entry& entry) : entry_(entry) {
  if (entry.call_mutex_ != nullptr) lock_ = std::unique_lock(*entry.call_mutex_);
  if (!trace::enabled()) return;
  start_ = trace::now();
  traced_call_.emplace(entry.api_->source, entry.symbol_.c_str());
}

[[gnu::noinline]] Entry::CallScope::~CallScope() = default;

[[gnu::noinline]] void Entry::CallScope::finish(std::initializer_list<TracedValue> arguments,
                                                TracedValue result) noexcept {
  if (!traced_call_) return;
  // This comes before the event is emitted, so that a crash in a trace listener is not blamed on the driver.
  traced_call_.reset();
  entry_.trace_call(arguments, result, start_);
}

void Entry::trace_call(std::initializer_list<TracedValue> arguments, TracedValue result, uint64_t start) const noexcept
    try {
  const uint64_t duration = trace::now() - start;
  const CallDescription& function = description_->parsed();
  FinishedCall call{*api_, function, symbol_.c_str(), arguments, result, start, duration};

  std::string kernel;
  if (function.launched_kernel_position != CallDescription::kNone)
    kernel = trace::kernel_name(call.value_at(function.launched_kernel_position));
  call.kernel = kernel;
  call.has_plain_texts = trace::is_plain_text(kernel);
  if (call.succeeded()) {
    if (function.element_count_position != CallDescription::kNone)
      call.bytes = call.value_at(function.element_count_position) * function.bytes_per_element;
    record_effects(call);
  }
  call.emit();
} catch (const std::exception&) {
  // The call has been made, and its caller must get the result even if there is no memory for the event.
}

}  // namespace shim::loader
