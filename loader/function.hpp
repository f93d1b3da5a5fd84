// One entry of a driver's function table, which is resolved by name and traced when it is called.
//
// Each API has one list of its functions, such as GPUSHIM_CUDA_FUNCTIONS in cuda/driver.hpp. The macros at the end of
// this file turn a list into a table of Function members, and into the code that fills that table.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "loader/constant_names.hpp"
#include "support/trace/trace.hpp"

namespace shim::loader {

static_assert(sizeof(void*) == 8, "the function lists describe the 64-bit ABIs");

// Marks a pointer through which the driver writes one value. The trace shows that value, and not the pointer.
template <class T>
using Out = T*;
// Marks a pointer through which the driver reads one value. The trace shows that value too.
template <class T>
using In = const T*;

// What the trace needs to know about an API.
struct Api {
  const char* source;                        // the label of its trace lines
  std::string (*status_name)(int32_t code);  // in every API, 0 is success
  int32_t not_ready_status = 0;              // what a query of unfinished work returns, which is no failure
  // If it is set, it is asked before constant_namer_for().
  ConstantNamer (*namer_for)(std::string_view type, std::string_view parameter) = nullptr;
};

// An argument or a result, with as much of its type as the trace needs.
struct TracedValue {
  enum class Kind : uint8_t { opaque, signed_number, unsigned_number, real, address, text };

  template <class T>
  static constexpr Kind kind_of() {
    // CUdeviceptr is unsigned long long. On Windows so is size_t, so device addresses show as plain numbers there.
    constexpr bool kDeviceAddress = std::is_same_v<T, unsigned long long> && !std::is_same_v<T, size_t>;
    if constexpr (std::is_same_v<T, const char*>) return Kind::text;
    if constexpr (std::is_pointer_v<T> || kDeviceAddress) return Kind::address;
    if constexpr (std::is_same_v<T, float>) return Kind::real;
    if constexpr (std::is_enum_v<T> || std::is_signed_v<T>) return Kind::signed_number;
    return std::is_unsigned_v<T> ? Kind::unsigned_number : Kind::opaque;
  }

  explicit TracedValue(double value) : bits(std::bit_cast<uint32_t>(float(value))), kind(Kind::real) {}
  explicit TracedValue(float value) : TracedValue(double(value)) {}
  // A struct, or the result of a void function. Its bits are not 0, so that it counts as a success.
  TracedValue() : bits(1), kind(Kind::opaque) {}

  template <class T>
  requires std::is_class_v<T>
  explicit TracedValue(const T& /*value*/) : TracedValue() {}

  template <class T>
  requires std::is_scalar_v<T>
  explicit TracedValue(T value) : bits((uint64_t)value), kind(kind_of<T>()) {
    using Pointee = std::remove_pointer_t<T>;
    if constexpr (std::is_pointer_v<T> && std::is_scalar_v<Pointee>) {
      pointee_kind = kind_of<std::remove_const_t<Pointee>>();
      pointee_size = sizeof(Pointee);  // NOLINT(bugprone-sizeof-expression): a handle is a pointer to a struct
    }
  }

  // Of the results that a driver's function can have, only a status is signed.
  bool is_status() const { return kind == Kind::signed_number; }

  uint64_t bits;
  Kind kind;
  // These are set only for a pointer to a scalar.
  Kind pointee_kind = Kind::opaque;
  uint8_t pointee_size = 0;
};

struct CallDescription;

// The part of a Function that does not depend on its signature.
class Entry {
 public:
  // Whether the driver has the function.
  explicit operator bool() const { return address_ != nullptr; }
  // The exported name that it was found under. If it is missing, this is the newest name that was tried.
  const std::string& symbol() const { return symbol_; }
  // Sends calls to `address`, and returns the previous address. The benchmark uses it to time gpushim without the
  // driver. No other thread may be calling the function.
  void* redirect(void* address) const { return std::exchange(address_, address); }

 protected:
  // Surrounds one call: it holds the driver's lock if there is one, and times the call if the trace is on. Its
  // functions are out of line, so that the hundred or so signatures share one copy of them.
  class CallScope {
   public:
    explicit CallScope(const Entry& entry);
    ~CallScope();
    // Call this once the driver has returned. It emits the call's event if the trace is on.
    void finish(std::initializer_list<TracedValue> arguments, TracedValue result) noexcept;

   private:
    const Entry& entry_;
    std::unique_lock<std::recursive_mutex> lock_;
    uint64_t start_ = 0;
    std::optional<trace::ScopedDriverCall> traced_call_;  // empty if the trace is off
  };

  mutable void* address_ = nullptr;
  std::recursive_mutex* call_mutex_ = nullptr;  // null unless the driver is not thread-safe

 private:
  friend class Resolver;
  void trace_call(std::initializer_list<TracedValue> arguments, TracedValue result, uint64_t start) const noexcept;

  const Api* api_ = nullptr;
  std::shared_ptr<CallDescription> description_;
  std::string symbol_;
};

template <class Signature>
class Function;

template <class Result, class... Parameters>
class Function<Result(Parameters...)> : public Entry {
 public:
  using Pointer = Result (*)(Parameters...);
  Pointer pointer() const { return reinterpret_cast<Pointer>(address_); }

  Result operator()(Parameters... arguments) const {
    if (trace::maybe_on.load(std::memory_order_relaxed) || call_mutex_ != nullptr) [[unlikely]] {
      return call_locked_or_traced(arguments...);
    }
    return pointer()(arguments...);
  }

 private:
  [[gnu::cold, gnu::noinline]] Result call_locked_or_traced(Parameters... arguments) const {
    CallScope scope(*this);
    if constexpr (std::is_void_v<Result>) {
      pointer()(arguments...);
      scope.finish({TracedValue(arguments)...}, TracedValue());
    } else {
      const Result result = pointer()(arguments...);
      scope.finish({TracedValue(arguments)...}, TracedValue(result));
      return result;
    }
  }
};

// The exported names that a function may be found under: without a suffix, with _v2, or either. The bare name is a
// fallback only where it has the same ABI and meaning. The bare cuMemAlloc, for example, takes 32-bit sizes.
enum class Names { bare, v2, v2_or_bare };

// A driver that lacks a required function cannot be used. One that lacks an optional function loses one feature.
enum class Need { required, optional };

// Fills in the entries of a table, and remembers which functions were missing.
class Resolver {
 public:
  using Lookup = std::function<void*(const char* symbol)>;
  Resolver(const Api& api, Lookup lookup) : api_(api), lookup_(std::move(lookup)) {}

  // `parameters` is the function's parameter list as text, from which the trace takes the parameters' names.
  void resolve(Entry& entry, const char* name, Names names, Need need, const char* parameters);

  // For a driver that is not thread-safe. Calls of the functions that are resolved after this hold the lock.
  void serialize_calls(std::recursive_mutex& lock) { call_mutex_ = &lock; }

  // Whether every required function was found.
  bool complete() const { return missing_required_.empty(); }
  // Text for a report: "lacks ..." if required functions are missing, "; without ..." if only optional ones are, and
  // otherwise "".
  std::string describe_missing() const;

 private:
  const Api& api_;
  Lookup lookup_;
  std::recursive_mutex* call_mutex_ = nullptr;
  std::vector<std::string> missing_required_, missing_optional_;
};

}  // namespace shim::loader

// A function list has the rows X(result, name, names, need, (parameters)). This X declares a table's members.
#define GPUSHIM_DECLARE_FUNCTION(result, name, names, need, parameters) \
  ::shim::loader::Function<result parameters> name;

// The second macro expands any macros in the parameter list before it becomes text.
#define GPUSHIM_TEXT(parameters) #parameters
#define GPUSHIM_EXPANDED_TEXT(parameters) GPUSHIM_TEXT(parameters)

// This X fills in a table. The variables `table` and `resolver` must be in scope.
#define GPUSHIM_RESOLVE_FUNCTION(result, name, names, need, parameters)                         \
  resolver.resolve(table.name, #name, ::shim::loader::Names::names, ::shim::loader::Need::need, \
                   GPUSHIM_EXPANDED_TEXT(parameters));
