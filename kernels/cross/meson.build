compiler_sources = files('clang_flags.cpp', 'compiler.cpp', 'elf_linker.cpp', 'kernel_metadata.cpp', 'libraries.cpp',
  'clang_runner.cpp', 'front_end.cpp', 'host_code.cpp',
  'toolchain.cpp', 'entry_points/entry_points.cpp', 'ir/module.cpp', 'ir/syntax.cpp', 'passes/address_spaces.cpp',
  'passes/coroutines.cpp', 'passes/division_guards.cpp', 'passes/halves.cpp', 'passes/images.cpp',
  'passes/libclc_fixes.cpp', 'passes/local_atomics.cpp', 'passes/portability.cpp', 'passes/printf.cpp', 'passes/ptx_passes.cpp',
  'passes/reachability.cpp', 'passes/refusals.cpp', 'passes/regions.cpp', 'passes/sub_groups.cpp',
  'passes/work_item_functions.cpp')
compiler_headers = files('clang_flags.hpp', 'compiled.hpp', 'compiler.hpp', 'elf_linker.hpp', 'image_arguments.hpp',
  'clang_runner.hpp', 'front_end.hpp', 'host_code.hpp',
  'kernel_metadata.hpp', 'libraries.hpp', 'toolchain.hpp', 'work_item_state.hpp', 'entry_points/entry_points.hpp',
  'ir/module.hpp', 'ir/syntax.hpp', 'passes/passes.hpp', 'passes/sub_groups.hpp')
subdir('vectorizer')
cold_sources += compiler_sources

# The fingerprint is part of each cache key, so that cached code does not outlive a change to the compiler. It must
# cover every file that affects the output, which includes those that work out the kernels' signatures.
fingerprinted = compiler_sources + compiler_headers + compiler_texts
fingerprinted += files('../image_parameter.cpp', '../signature.cpp', '../source/opencl_types.cpp')
fingerprint = meson.project_version()
foreach file : fingerprinted
  # Unlike fs.hash(), fs.read() makes Meson configure again when the file changes.
  contents = fs.read(file)
  fingerprint += fs.hash(file, 'sha256').substring(0, 12)
endforeach
configure_file(input: embedded_text, output: 'fingerprint.hpp', configuration: {'NAME': 'kFingerprint', 'TEXT': fingerprint})
