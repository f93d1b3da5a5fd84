// For a short kernel, clang would spend most of its time reading opencl-c.h and opening libclc. So the first try takes
// two shortcuts, which the cache keeps: the header precompiled, and only the common part of libclc. Neither changes the
// result. If that try fails, the source is compiled without them.
#include "kernels/cross/front_end.hpp"

#include <algorithm>
#include <functional>
#include <optional>

#include "kernels/cross/compiler.hpp"
#include "kernels/cross/passes/passes.hpp"
#include "support/cache.hpp"
#include "support/error.hpp"

namespace shim::cross {
namespace {

struct Shortcuts {
  bool precompiled_prelude = false;
  bool common_libclc = false;
};

// A file that the front end reads, and that the cache keeps: a library's bitcode, or the precompiled prelude.
struct CachedFile {
  std::string name;  // in the temporary folder
  std::string key;
  std::function<ClangRunner::Job()> prepare_job;  // whose output is the file
};

// Puts the files in the temporary folder. Those that the cache lacks are made at the same time.
void write_cached_files(const ClangRunner& clang, const std::vector<CachedFile>& files) {
  std::vector<const CachedFile*> missing;
  std::vector<ClangRunner::Job> jobs;
  for (const CachedFile& file : files) {
    if (const std::optional<std::string> bytes = cache::find(file.key)) {
      clang.temp_dir.put(file.name, *bytes);
    } else {
      missing.push_back(&file);
      jobs.push_back(file.prepare_job());
    }
  }
  const std::vector<std::string> outputs = clang.run_together(jobs);
  for (size_t index = 0; index < missing.size(); ++index) {
    cache::store(missing[index]->key, outputs[index]);
    clang.temp_dir.put(missing[index]->name, outputs[index]);
  }
}

// One source with one set of features.
class FrontEnd {
 public:
  FrontEnd(const ClangRunner& clang, const Source& source, const UserFlags& user_flags, const Features& features)
      : clang_(clang), source_(source), user_flags_(user_flags), features_(features) {}

  FrontEndOutput run(Shortcuts shortcuts = {}) const {
    std::vector<CachedFile> files;
    Flags flags = language_flags() + prelude_flags(shortcuts, files);
    flags = flags + link_flags(shortcuts, files);
    write_cached_files(clang_, files);
    flags = flags + write_headers();
    std::string log;
    const std::string text = clang_.run(flags + user_flags_.front_end, "source/main.cl", source_.text, &log);
    return {ir::Module(text, "a."), features_, std::move(log)};
  }

  // Returns nothing if clang refuses the source.
  std::optional<FrontEndOutput> try_run(Shortcuts shortcuts = {}) const try {
    return run(shortcuts);
  } catch (const Error& error) {
    if (error.status != Status::build_failed) throw;
    return std::nullopt;
  }

  // Returns nothing if the source needs a run without shortcuts.
  std::optional<FrontEndOutput> try_shortcuts() const {
    if (!cache::can_store()) return std::nullopt;  // making them takes longer than they save in one build
    // A -D flag may change what the header declares. The other libraries call much more of libclc than the core does.
    Shortcuts shortcuts{.precompiled_prelude = !has_user_flag("-D"),
                        .common_libclc = libraries_for(features_).size() == 1};
    if (!shortcuts.precompiled_prelude && !shortcuts.common_libclc) return std::nullopt;
    std::optional<FrontEndOutput> output = try_run(shortcuts);
    const bool needs_more_of_libclc =
        output && shortcuts.common_libclc && !passes::undefined_symbols(output->module).empty();
    if (!needs_more_of_libclc) return output;
    shortcuts.common_libclc = false;
    return try_run(shortcuts);
  }

 private:
  bool has_user_flag(std::string_view prefix) const {
    const Flags& flags = user_flags_.front_end;
    return std::any_of(flags.begin(), flags.end(), [&](const std::string& flag) { return flag.starts_with(prefix); });
  }

  Flags language_flags() const {
    Flags flags =
        front_end_flags() + split_flags("-S -cl-kernel-arg-info -fdiscard-value-names -Xclang -disable-llvm-passes");
    // Sources test this macro before they use a later language, so it claims no more than the build asks for.
    flags.push_back(format("-D__OPENCL_VERSION__={}", std::max(user_flags_.language_version, 120)));
    return flags + feature_flags(features_) + (has_user_flag("-Werror") ? Flags{} : lenient_warning_flags());
  }

  std::string path_in_folder(const std::string& name) const { return text_of(clang_.temp_dir.folder / name); }

  // Writes the prelude, and returns the flags that include it. Adds the file that they need to `files`.
  Flags prelude_flags(Shortcuts shortcuts, std::vector<CachedFile>& files) const {
    const std::string text = prelude_for(features_, user_flags_);
    Flags include_text{"-include", clang_.temp_dir.put("prelude.h", text)};
    if (!shortcuts.precompiled_prelude) return include_text;

    // A precompiled header names the files that it came from, and clang reads them for its messages. Those names are
    // relative to -isysroot, so that they also hold in the temporary folder of a later build.
    const Flags root{"-isysroot", text_of(clang_.temp_dir.folder.lexically_normal())};
    const std::string empty_source = clang_.temp_dir.put("empty.cl", "");
    Flags flags = language_flags() + user_flags_.front_end;
    std::erase_if(flags, [](const std::string& flag) { return flag.starts_with("-I"); });
    const std::string key = cache::key_of({"precompiled prelude", compiler_identity(), join(flags, " "), text});
    const Flags precompile = split_flags("-Xclang -emit-pch -Xclang -relocatable-pch -Xclang -fno-pch-timestamp");
    ClangRunner::Job job{flags + precompile + root + include_text, empty_source};
    files.push_back({"prelude.pch", key, [job = std::move(job)] { return job; }});
    return root + Flags{"-include-pch", path_in_folder(files.back().name)};
  }

  CachedFile bitcode_of(const Library& library) const {
    const Flags own_flags = library.flags + Flags{clang_.target == Target::ptx ? "-DGPUSHIM_PTX" : "-DGPUSHIM_HOST"};
    const auto prepare_job = [this, library, own_flags] {
      const Flags flags = front_end_flags() + split_flags("-c -include opencl-c.h -Xclang -disable-llvm-passes");
      return ClangRunner::Job{flags + own_flags, clang_.temp_dir.put(format("{}.cl", library.name), library.text())};
    };
    const std::string key = cache::key_of({"built-ins", library.name, compiler_identity(), join(own_flags, " ")});
    return {format("{}.bc", library.name), key, prepare_job};
  }

  // Where two libraries define a function, the first one wins, so gpushim's built-ins replace libclc's. Adds the files
  // that the flags need to `files`.
  Flags link_flags(Shortcuts shortcuts, std::vector<CachedFile>& files) const {
    const Toolchain& toolchain = clang_.toolchain;
    Flags flags;
    // An older libclc spells the same data layout differently, and a newer one the same target.
    if (toolchain.major >= 15) flags.emplace_back("-Wno-linker-warnings");
    const auto link = [&](const std::string& path) {
      flags = flags + Flags{"-Xclang", "-mlink-builtin-bitcode", "-Xclang", path};
    };
    std::vector<Library> libraries = libraries_for(features_);
    if (shortcuts.common_libclc) libraries.push_back(common_part_of(toolchain.libclc));
    for (const Library& library : libraries) {
      files.push_back(bitcode_of(library));
      link(path_in_folder(files.back().name));
    }
    if (!shortcuts.common_libclc) link(text_of(toolchain.libclc));
    return flags;
  }

  // Writes the source's headers to the temporary folder, and returns the -I flags.
  Flags write_headers() const {
    for (const Source::Header& header : source_.headers) {
      // The user chooses the names of in-memory headers, and one that leads out of the folder must not be written.
      const Path name = path_of(header.name).lexically_normal();
      const bool stays_inside = !name.empty() && !name.has_root_path() && *name.begin() != "..";
      if (stays_inside) clang_.temp_dir.put("headers" / name, header.text);
    }
    Flags flags{"-I" + text_of(clang_.temp_dir.folder / "headers")};
    for (const Path& folder : source_.folders) flags.push_back("-I" + text_of(folder));
    return flags;
  }

  const ClangRunner& clang_;
  const Source& source_;
  const UserFlags& user_flags_;
  const Features features_;
};

}  // namespace

FrontEndOutput run_front_end(const ClangRunner& clang, const Source& source, const UserFlags& user_flags) {
  const Features first(source, user_flags);
  const FrontEnd front_end(clang, source, user_flags, first);
  if (std::optional<FrontEndOutput> output = front_end.try_shortcuts()) return std::move(*output);
  try {
    return front_end.run();
  } catch (const Error& error) {
    if (error.status != Status::build_failed) throw;
    // A source that clang refuses may still be right, with other declarations. If none helps, the first error stands.
    for (const Features& fallback : fallbacks_for(first)) {
      std::optional<FrontEndOutput> output = FrontEnd(clang, source, user_flags, fallback).try_run();
      if (!output) continue;
      const bool drops_fp16 = first.fp16 && !fallback.fp16;
      if (drops_fp16 || (first.sub_groups && !fallback.sub_groups)) {
        output->log += format("warning: it was built without {}. Otherwise {}",
                              drops_fp16 ? "cl_khr_fp16" : "sub-groups", error.what());
      }
      return std::move(*output);
    }
    throw;
  }
}

}  // namespace shim::cross
