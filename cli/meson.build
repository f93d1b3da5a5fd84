foreach header, package : {'CLI/CLI.hpp': 'libcli11-dev', 'nlohmann/json.hpp': 'nlohmann-json3-dev'}
  if not cpp.has_header(header)
    error('@0@ is missing: install @1@, or leave the command out with -Dcli=false'.format(header, package))
  endif
endforeach

# cli/os/companions.cpp works out the way from one of these folders to the other.
folder_args = ['-DGPUSHIM_COMMAND_FOLDER="@0@"'.format(get_option('prefix') / command_folder),
  '-DGPUSHIM_COMPANION_FOLDER="@0@"'.format(get_option('prefix') / companion_folder)]
process_system = windows ? 'windows' : 'posix'
linux_or_unsupported = host_machine.system() == 'linux' ? 'linux' : 'unsupported'
trace_sources = [f'subcommands/trace_@linux_or_unsupported@.cpp']
if host_machine.system() == 'linux'
  trace_sources += 'os/preloading_linux.cpp'
endif

# gpushim-bench links these two libraries too, so that it reads its options and reports errors as the command does.
command_base = static_library('command_base',
  'exit_status.cpp', 'numbers.cpp', 'output.cpp', 'os/companions.cpp', f'os/process_@process_system@.cpp',
  cpp_args: folder_args,
  include_directories: [root_include, public_include],
  dependencies: system_deps,
  override_options: ['optimization=1'])
# Optimising CLI11 and nlohmann-json would take most of the build's time, and neither is on a hot path.
command_parsers = static_library('command_parsers', 'command_line.cpp', 'json.cpp',
  include_directories: [root_include, public_include],
  link_with: command_base,
  override_options: ['optimization=0'])
# With MinGW, -municode selects wmain(), and -static spares the user MinGW's own DLLs.
command_line_dep = declare_dependency(include_directories: root_include, link_with: [command_parsers, command_base],
  link_args: windows and cpp.get_argument_syntax() == 'gcc' ? ['-municode', '-static'] : [])

foreach file, name : {'bundle.c.in': 'kBundleInC', 'device_check.cl': 'kCheckOpenClC', 'device_check.ptx': 'kCheckPtx'}
  configure_file(input: embedded_text, output: file + '.hpp',
    configuration: {'NAME': name, 'TEXT': fs.read('subcommands' / file)})
endforeach

command = executable('gpushim',
  'atomic_file.cpp', 'main.cpp', 'npy.cpp', 'subcommands/bench.cpp', 'subcommands/device_check.cpp',
  'subcommands/info.cpp', 'subcommands/kernels.cpp', 'subcommands/pack.cpp', 'subcommands/run.cpp',
  'subcommands/run_argument.cpp', 'subcommands/run_comparison.cpp', 'subcommands/run_comparison_output.cpp',
  'subcommands/run_conversion.cpp', 'subcommands/run_difference.cpp', 'subcommands/run_image.cpp',
  'subcommands/run_launch.cpp', 'subcommands/run_output.cpp', 'subcommands/run_timing.cpp',
  'subcommands/run_vector.cpp', trace_sources,
  cpp_args: '-DGPUSHIM_SYSTEM="@0@ @1@"'.format(host_machine.system(), host_machine.cpu_family()),
  dependencies: [command_line_dep, gpushim_static_dep],
  override_options: ['optimization=1'],
  install: true,
  install_dir: command_folder)
