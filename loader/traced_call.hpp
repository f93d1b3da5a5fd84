// Turns a finished driver call into an event of the trace.
#pragma once

#include <span>

#include "loader/call_description.hpp"
#include "loader/function.hpp"

namespace shim::loader {

struct FinishedCall {
  // Success is a status of 0, or an object that is not null.
  bool succeeded() const { return result.is_status() ? result.bits == 0 : result.bits != 0; }
  // For an Out or In parameter, this is the value that it points to.
  uint64_t value_at(size_t position) const;
  void emit() const;

  const Api& api;
  const CallDescription& function;
  const char* symbol;
  std::span<const TracedValue> arguments;
  TracedValue result;
  uint64_t start, duration;

  uint64_t bytes = 0;                 // how much it has allocated, copied or filled
  std::string_view kernel{};          // the one that it has launched
  std::string_view more_arguments{};  // text to follow the arguments, which begins with a comma
  bool has_plain_texts = true;        // trace::is_plain_text() holds for those two
  bool has_lasting_names = false;     // as in trace::Event
  bool is_captured = false;
};

}  // namespace shim::loader
