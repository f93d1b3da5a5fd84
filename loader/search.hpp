// Searches for a shared library in the places where it may be, and records each attempt in a report.
#pragma once

#include <functional>
#include <optional>

#include "loader/library.hpp"
#include "loader/probe/prober.hpp"
#include "loader/report.hpp"
#include "support/settings.hpp"

namespace shim::loader {

// Examines a library that has been opened, and adds an attempt to the report. It returns true to accept the library,
// which ends the search. If it returns false, the library is closed.
using Examine = std::function<bool(const Library&)>;

// Tries each file that has one of these names once, and returns whether `examine` accepted one. The order is:
//   1. a library that is already in the process;
//   2. the file that the dynamic linker finds;
//   3. the folders of GPUSHIM_LIBRARY_PATH, and the usual places (locations.hpp).
// Steps 2 and 3 are done for one name before the next. A name that includes a folder is tried only as it is. With a
// prober, only files that pass the probe are loaded. `source` is the label of the trace's lines.
bool search(const char* source, const std::vector<Path>& names, Report& report, const Examine& examine,
            Prober* prober = nullptr);

// Like the search above, but the user can turn it off with `setting`, or name there the only file to try.
bool search(const char* source, Setting setting, const std::vector<Path>& names, Report& report, const Examine& examine,
            Prober* prober = nullptr);

// The name in each folder of GPUSHIM_LIBRARY_PATH, and then in the system's usual places.
std::vector<Path> candidate_paths(const Path& name);

// Library::open(), with a line in the trace.
Library open_traced(const char* source, const Path& name, std::string& error,
                    Library::Binding binding = Library::Binding::now);

// Library::symbol(), with a line in the trace.
void* find_traced(const char* source, const Library& library, const char* name);

// Traces the look-up of a function by some other means than dlsym, which `how` names.
void trace_lookup(const char* source, const char* how, const char* name, const void* address);

}  // namespace shim::loader
