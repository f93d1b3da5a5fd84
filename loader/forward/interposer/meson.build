tool_functions = custom_target('tool_functions',
  input: 'tools.h',
  output: 'tool_functions.cpp',
  depfile: 'tool_functions.d',
  depend_files: forward_inputs,
  command: [forward_generator, 'tools', '@INPUT@', '@OUTPUT@', '@DEPFILE@', forward_compiler])
interposer_parts = [forward_common, forward_generated, forward_parts['cuda'], forward_parts['opencl'],
  static_library('tool_forwarding', tool_functions, override_options: generated_options, kwargs: forward_compiling),
  static_library('interposer_dlsym', 'dlsym.c', override_options: ['optimization=2'])]

# A preloaded library's dependencies are loaded first, and would shut out a program's own newer libstdc++, such as Conda's.
static_runtime = ['-static-libstdc++', '-static-libgcc']
if not cpp.links('#include <string>\nstd::string f(int n) { throw std::string(n, 0); }',
    args: static_runtime + ['-shared', '-fPIC', '-Wl,--no-undefined'], name: 'a static C++ runtime')
  static_runtime = []
endif

# `gpushim trace` preloads this.
interposer = shared_library('gpushim-trace', 'endings.cpp', 'linking.cpp', 'lookups.cpp', 'name_clashes.cpp',
  'process.cpp', 'tools.cpp', forwards_cuda ? [] : 'no_cuda.cpp',
  link_whole: interposer_parts,
  link_with: libraries.get_static_lib(),
  link_args: static_runtime + ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map', '-Wl,-z,nodelete',
    '-Wl,-Bsymbolic-functions'],
  link_depends: 'exports.map',
  dependencies: system_deps,
  install: true,
  install_dir: companion_folder,
  kwargs: forward_compiling)

symbol_versions = custom_target('symbol_versions',
  input: '../opencl/official.h',
  output: 'versions.map',
  depfile: 'versions.d',
  depend_files: forward_inputs,
  command: [forward_generator, 'versions', '@INPUT@', '@OUTPUT@', '@DEPFILE@', forward_compiler])

# Each stand-in has a folder of its own, which `gpushim trace` can put on the library path.
stand_in_source = files('stand_in.c')
stand_in_options = {'link_with': interposer, 'install': true, 'install_rpath': '$ORIGIN/..'}
subdir('opencl')
if forwards_cuda
  subdir('cuda')
endif
