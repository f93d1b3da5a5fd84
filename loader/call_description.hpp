// How the trace shows the calls of one driver function, as worked out from the function's row in its list.
#pragma once

#include <array>
#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "loader/function.hpp"

namespace shim::loader {

struct CallDescription {
  // A position is the index of a parameter, or one of these.
  static constexpr size_t kNone = SIZE_MAX, kResult = SIZE_MAX - 1;

  // The text before an argument, such as ", size=". It is padded, because a copy of a fixed size needs no call.
  struct Label {
    explicit Label(std::string_view text) : size(text.copy(letters.data(), letters.size())) {}
    std::array<char, 40> letters{};
    size_t size;
  };

  struct Parameter {
    Label label;
    ConstantNamer namer = nullptr;
    bool shows_pointee = false;  // it is declared as Out<T> or In<T>
    bool is_sizes = false;       // it points to a size for each of work_dim dimensions, or else of three
    bool is_plain = namer == nullptr && !shows_pointee && !is_sizes;
  };

  enum class Action { create, retain, release };

  // What a successful call does to one of the driver's objects.
  struct Effect {
    Action action;
    const char* what;  // such as "buffer"
    size_t handle_position;
    bool has_size = false;  // the object is memory, of as many bytes as the call counts
  };

  // `parameter_list` is text, such as "(Out<CUdeviceptr> dptr, size_t bytesize)".
  CallDescription(const Api& api, const char* name, const char* parameter_list)
      : api(api), name(name), parameter_list(parameter_list) {}

  // The first traced call fills in the members after `is_parsed`, so that an untraced process never pays.
  const CallDescription& parsed() {
    if (!is_parsed) parse();
    return *this;
  }

  const Api& api;
  const std::string_view name, parameter_list;
  std::atomic<bool> is_parsed{false};
  std::vector<Parameter> parameters;
  trace::Activity activity = trace::Activity::other;
  // For OpenCL: errcode_ret, and the flag that makes a copy wait.
  size_t status_position = kNone, blocking_position = kNone;
  // For a function that launches a kernel.
  size_t launched_kernel_position = kNone, work_dim_position = kNone;

  // The rest is for the calls that gpushim itself makes. forward/generator/hooks.py covers those of other programs.
  std::vector<Effect> effects;
  // For a function that gets a kernel by its name.
  size_t created_kernel_position = kNone, kernel_name_position = kNone;
  // For a function that allocates, copies or fills: its size in bytes is this argument times `bytes_per_element`.
  size_t element_count_position = kNone;
  uint64_t bytes_per_element = 1;

 private:
  void parse();
};

}  // namespace shim::loader
