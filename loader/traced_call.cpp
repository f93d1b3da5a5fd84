// Turns a driver call into an event of the trace.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "loader/description.hpp"
#include "loader/function.hpp"
#include "support/text.hpp"

namespace shim::loader {
namespace {

using Kind = Traced::Kind;

// A call's arguments. A std::string would take as long to build as the rest of the event.
class Text {
 public:
  [[gnu::always_inline]] void put(std::string_view part) {
    if (part.size() <= size_t(bytes_.end() - end_)) end_ = std::copy(part.begin(), part.end(), end_);
  }

  template <class Number>
  void put_number(Number number) {
    end_ = std::to_chars(end_, bytes_.end(), number).ptr;
  }

  [[gnu::always_inline]] void put(Kind kind, uint64_t bits) {
    const char digit = char('0' + bits);
    if (kind == Kind::unsigned_number && bits < 10) return put({&digit, 1});
    put_long(kind, bits);
  }

  std::string_view view() const { return {bytes_.data(), end_}; }

 private:
  void put_long(Kind kind, uint64_t bits) {
    if (kind == Kind::signed_number) return put_number(int64_t(bits));
    if (kind == Kind::unsigned_number) return put_number(bits);
    if (kind == Kind::real) return put(sprint("{}", std::bit_cast<float>(uint32_t(bits))));
    if (bits == 0) return put("NULL");
    if (kind == Kind::text) return put(literal(reinterpret_cast<const char*>(bits)));
    std::array<char, 18> digits;
    char* start = digits.end();
    for (; bits != 0; bits >>= 4) *--start = "0123456789abcdef"[bits & 15];
    *--start = 'x', *--start = '0';
    put({start, digits.end()});
  }

  std::array<char, 4096> bytes_;
  char* end_ = bytes_.data();
};

uint64_t target_of(const Traced& pointer) {
  uint64_t bits = 0;
  if (pointer.bits != 0) std::memcpy(&bits, reinterpret_cast<const void*>(pointer.bits), pointer.target_size);
  const bool widen = pointer.target_kind == Kind::signed_number && pointer.target_size == sizeof(int32_t);
  return widen ? uint64_t(int32_t(bits)) : bits;
}

// A function that does not return its status returns an object, and gives the status through errcode_ret.
std::string text_of_result(const Api& api, Traced result) {
  if (result.kind == Kind::signed_number) return api.status_name(int32_t(result.bits));
  Text text;
  text.put(result.kind, result.bits);
  return std::string(text.view());
}

struct Call {
  uint64_t value(size_t position) const {
    if (position == Description::kResult) return result.bits;
    return function.parameters[position].is_output ? target_of(arguments[position]) : arguments[position].bits;
  }

  void put_argument(Text& text, size_t position) const {
    const Description::Parameter& parameter = function.parameters[position];
    const Traced& argument = arguments[position];
    text.put(parameter.label);
    if (parameter.is_plain) return text.put(argument.kind, argument.bits);
    if (parameter.is_status && argument.bits != 0) return text.put(api.status_name(int32_t(value(position))));
    if (parameter.is_output && argument.bits != 0 && succeeded) return text.put(argument.target_kind, value(position));
    if (parameter.is_sizes && argument.bits != 0 && value(function.dimensions) - 1 < 3) {
      for (size_t axis = 0; axis < value(function.dimensions); ++axis) {
        text.put(axis == 0 ? "[" : " ");
        text.put_number(reinterpret_cast<const size_t*>(argument.bits)[axis]);
      }
      return text.put("]");
    }
    if (parameter.namer != nullptr) {
      if (std::string name; parameter.namer(name, argument.bits)) return text.put(name);
    }
    text.put(argument.kind, argument.bits);
  }

  void note_effects(uint64_t bytes) const {
    if (function.kernel != Description::kNone)
      trace::name_kernel(value(function.kernel), reinterpret_cast<const char*>(value(function.kernel_name)));
    for (const auto& [change, what, position, takes_memory] : function.effects) {
      const uint64_t handle = value(position);
      if (handle != 0 && change == 0) trace::acquired(api.source, what, handle, takes_memory ? bytes : 0);
      if (change != 0) (change > 0 ? trace::retained : trace::released)(what, handle);
    }
  }

  const Api& api;
  const Description& function;
  const Traced* arguments;
  Traced result;
  bool succeeded = (result.kind == Kind::signed_number) == (result.bits == 0);
};

}  // namespace

void Entry::trace_call(std::initializer_list<Traced> arguments, Traced result, uint64_t start) const noexcept try {
  const uint64_t duration = trace::now() - start;
  Description& function = *description_;
  std::call_once(function.was_read, [&] { function.read(); });
  const Call call{*api_, function, arguments.begin(), result};
  const std::string kernel =
      function.launched != Description::kNone ? trace::kernel_name(call.value(function.launched)) : "";
  Text text;
  for (size_t position = 0; position < arguments.size(); ++position) {
    call.put_argument(text, position);
    if (position == function.launched && !kernel.empty()) text.put(" "), text.put(literal(kernel));
  }
  const uint64_t bytes =
      call.succeeded && function.count != Description::kNone ? call.value(function.count) * function.bytes_each : 0;
  if (call.succeeded) call.note_effects(bytes);
  trace::emit({trace::Kind::call, api_->source, symbol_, start, duration, text.view(), text_of_result(*api_, result),
               kernel, bytes});
} catch (const std::exception&) {
  // The call was made, and its caller must get the result even if there is no memory for the event.
}

void trace_plain_call(const Api& api, const char* name, std::optional<Traced> result, uint64_t start) noexcept try {
  const uint64_t duration = trace::now() - start;
  trace::emit(
      {trace::Kind::call, api.source, name, start, duration, "...", result ? text_of_result(api, *result) : "void"});
} catch (const std::exception&) {
  // Likewise.
}

}  // namespace shim::loader
