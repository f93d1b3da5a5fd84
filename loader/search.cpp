// The steps of the search for a library. search.hpp gives their order.
#include "loader/search.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "loader/locations.hpp"
#include "support/text.hpp"
#include "support/trace/trace.hpp"

namespace shim::loader {
namespace {

std::string quoted_path(const Path& path) { return string_literal(text_of(path), kMaxQuotedPath); }

// Each try_ function returns true if a library has been accepted.
class Search {
 public:
  Search(const char* source, Report& report, const Examine& examine, Prober* prober)
      : source_(source), report_(report), examine_(examine), prober_(prober) {}

  bool try_already_loaded(const Path& name) {
    if (name.has_parent_path()) return false;
    const Library library = Library::already_open(name);
    if (!library) return false;
    trace::line(source_, format("dlopen({}) = already in the process", quoted_path(name)));
    return try_library(library);
  }

  // Leaves a bare name to the dynamic linker's own search, where that is safe.
  bool try_system_search(const Path& name) {
    if (name.has_parent_path()) return try_file(name);
    if (Library::would_load_from_current_folder(name)) {
      report_.attempts.push_back(
          {"./" + text_of(name), false, "passed over: nothing is loaded from the current folder"});
      return false;
    }
    // There is no way to learn which file the linker will choose. So if any candidate would end the process, the files
    // are tried one by one instead.
    const std::vector<Path>& paths = candidate_paths(name);
    const auto is_fatal = [&](const Path& file) { return Library::is_truncated(file) || !passes_probe(file); };
    if (std::any_of(paths.begin(), paths.end(), is_fatal)) return try_candidate_paths(name);
    return try_bare_name(name);
  }

  bool try_candidate_paths(const Path& name) {
    if (name.has_parent_path()) return false;
    std::vector<std::string> folders_without_it;
    for (const Path& path : candidate_paths(name)) {
      if (!is_file(path)) {
        const std::string folder = text_of(path.parent_path());
        if (std::count(folders_without_it.begin(), folders_without_it.end(), folder) == 0)
          folders_without_it.push_back(folder);
      } else if (!tried_.contains(real_path(path)) && try_file(path)) {
        return true;
      }
    }
    if (!folders_without_it.empty())
      report_.attempts.push_back({text_of(name), false, "not in " + join(folders_without_it, ", ")});
    return false;
  }

 private:
  const std::vector<Path>& candidate_paths(const Path& name) {
    const auto [entry, is_new] = paths_by_name_.try_emplace(name);
    if (is_new) entry->second = loader::candidate_paths(name);
    return entry->second;
  }

  bool passes_probe(const Path& file) { return prober_ == nullptr || !is_file(file) || prober_->passes(file, report_); }

  Library open(const Path& name, std::string& error) const {
    // The probe has already checked that every symbol binds.
    return open_traced(source_, name, error, prober_ != nullptr ? Library::Binding::lazy : Library::Binding::now);
  }

  bool try_bare_name(const Path& name) {
    std::string error;
    const Library library = open(name, error);
    if (library) return try_library(library);
    report_.attempts.push_back({text_of(name), false, error});
    return false;
  }

  bool try_file(const Path& file) {
    if (Library::is_truncated(file)) {
      record_open_failure(file, "the file is truncated");
      return false;
    }
    if (!passes_probe(file)) return false;
    std::string error;
    const Library library = open(file, error);
    if (library) return try_library(library);
    record_open_failure(file, error);
    return false;
  }

  void record_open_failure(const Path& file, const std::string& error) {
    Attempt attempt{text_of(file), false, error};
    if (is_file(file)) {
      tried_.insert(real_path(file));
      attempt.advice =
          "the file is damaged, is for another architecture or lacks a library that it needs: reinstall it";
    }
    report_.attempts.push_back(std::move(attempt));
  }

  bool try_library(Library library) {
    const bool is_new = tried_.insert(real_path(library.path())).second;
    const bool is_accepted = is_new && examine_unless_interposer(library);
    if (!is_accepted) library.close();
    return is_accepted;
  }

  // The interposer has the drivers' file names. Taking it for a driver would trace calls twice, or loop forever.
  bool examine_unless_interposer(const Library& library) {
    if (library.symbol("gpushim_interposer") == nullptr) return examine_(library);
    report_.attempts.push_back({text_of(library.path()), false, "passed over: it is the interposer of gpushim trace"});
    return false;
  }

  const char* source_;
  Report& report_;
  const Examine& examine_;
  Prober* prober_;
  std::set<Path> tried_;  // with symbolic links resolved
  std::map<Path, std::vector<Path>> paths_by_name_;
};

// One report may cover several searches, and says this only once.
void report_static_program(Report& report) {
  constexpr const char* kThisProgram = "this program";
  const auto is_about_program = [](const Attempt& attempt) { return attempt.path == kThisProgram; };
  if (std::any_of(report.attempts.begin(), report.attempts.end(), is_about_program)) return;
  // It goes first, so that Report::conclude() gives it as the reason.
  report.attempts.insert(report.attempts.begin(),
                         {kThisProgram, false, "it is statically linked, so it cannot load a driver",
                          "link it without -static; gpushim's own static library can stay"});
}

}  // namespace

bool search(const char* source, const std::vector<Path>& names, Report& report, const Examine& examine,
            Prober* prober) {
  if (!Library::can_open()) {
    report_static_program(report);
    return false;
  }
  Search search(source, report, examine, prober);
  for (const Path& name : names) {
    if (search.try_already_loaded(name)) return true;
  }
  for (const Path& name : names) {
    if (search.try_system_search(name) || search.try_candidate_paths(name)) return true;
  }
  return false;
}

bool search(const char* source, Setting setting, const std::vector<Path>& names, Report& report, const Examine& examine,
            Prober* prober) {
  const std::string& value = settings::freeze(setting);
  if (value.empty() || settings::is_on(value)) return search(source, names, report, examine, prober);
  if (settings::is_off(value)) {
    report.attempts.push_back({name_of(setting), false, "it is " + value, "unset it to search for the library"});
    return false;
  }
  if (!Library::can_open()) {
    report_static_program(report);
    return false;
  }
  if (Search(source, report, examine, prober).try_system_search(path_of(value))) return true;
  std::string& advice = report.attempts.back().advice;
  if (!advice.empty()) advice += "; ";
  advice += format("{} names this file, so no other was tried", name_of(setting));
  return false;
}

std::vector<Path> candidate_paths(const Path& name) {
  std::vector<Path> paths;
  const char separator = Path::preferred_separator == '/' ? ':' : ';';
  for (const std::string_view folder : split(settings::get(Setting::library_path), separator)) {
    if (path_of(folder).is_absolute()) paths.push_back(path_of(folder) / name);
  }
  for (Path& path : locations::usual_paths(name)) paths.push_back(std::move(path));
  return paths;
}

Library open_traced(const char* source, const Path& name, std::string& error, Library::Binding binding) {
  Library library = Library::open(name, error, binding);
  const std::string outcome =
      library ? quoted_path(library.path()) : "failed: " + string_literal(error, kMaxQuotedPath);
  trace::line(source, format("dlopen({}) = {}", quoted_path(name), outcome));
  return library;
}

void* find_traced(const char* source, const Library& library, const char* name) {
  void* address = library.symbol(name);
  trace_lookup(source, "dlsym", name, address);
  return address;
}

void trace_lookup(const char* source, const char* how, const char* name, const void* address) {
  if (!trace::enabled()) return;
  trace::line(source, format("{}(\"{}\") = {}", how, name, address != nullptr ? format("{}", address) : "not found"));
}

}  // namespace shim::loader
