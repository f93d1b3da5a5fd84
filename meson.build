project('gpushim', 'c', 'cpp',
  version: '1.1.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  # Meson 1.0 cannot link a unity build if a target's count of files is a multiple of unity_size. No target has 500.
  default_options: ['cpp_std=c++20', 'c_std=c99', 'debug=false', 'optimization=2', 'warning_level=3', 'unity_size=500'])

cpp = meson.get_compiler('cpp')
windows = host_machine.system() == 'windows'
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  # GCC 12 gives false warnings of these kinds inside std::string and fmt.
  add_project_arguments('-Wno-restrict', '-Wno-array-bounds', '-Wno-stringop-overflow', '-Wno-stringop-overread',
    language: 'cpp')
endif
if windows
  # An unoptimised unity build has more sections than the usual object format can count.
  add_project_arguments(cpp.get_supported_arguments('-Wa,-mbig-obj'), language: 'cpp')
endif
if meson.is_subproject()
  add_project_arguments('-std=c++20', language: 'cpp')  # the parent project's cpp_std overrides ours
endif
root_include = include_directories('.')
public_include = include_directories('api')

# Only the headers of these are used, so that nothing but the C and C++ runtimes is needed at run time.
fmt_dep = declare_dependency(compile_args: '-DFMT_HEADER_ONLY')
foreach header, package : {'fmt/format.h': 'libfmt-dev', 'CL/cl_icd.h': 'opencl-c-headers', 'xxhash.h': 'libxxhash-dev'}
  if not cpp.has_header(header)
    error('@0@ is missing: install @1@, or run scripts/demo, which does'.format(header, package))
  endif
endforeach
system_deps = [dependency('threads'), cpp.find_library('dl', required: false)]

is_wheel = get_option('python') == 'wheel'
if get_option('python') != 'off'
  assert(get_option('ops'), 'the Python package needs -Dops=true')
  python = import('python').find_installation()
  package_folder = python.get_install_dir(pure: false, subdir: 'gpushim')
endif
command_folder = is_wheel ? package_folder / 'bin' : get_option('bindir')
library_folder = is_wheel ? package_folder / 'lib' : get_option('libdir')
# The programs and libraries that the command starts or loads: the benchmark, and the interposer for tracing.
companion_folder = library_folder / 'gpushim'

fs = import('fs')
# Each folder adds its files to these lists, and api/ builds the library from them.
library_sources = []
cold_sources = []  # code that runs only while a driver or a program is loaded, and is optimised for size
ops_sources = []
subdir('embedded')
subdir('support')
subdir('loader')
subdir('kernels')
subdir('backends')
subdir('runtime')
if get_option('ops')
  subdir('ops')
endif
subdir('api')
if get_option('ops')
  executable('generate-ptx', ptx_generator_sources, dependencies: gpushim_static_dep,
    build_by_default: get_option('tests'))
endif
# These libraries go into other programs, which could not load a sanitized one.
forwards_cuda = false
if host_machine.system() == 'linux' and get_option('b_sanitize') == 'none'
  subdir('loader/forward')
endif

if get_option('cli')
  subdir('cli')
  subdir('bench/overhead')  # the program that `gpushim bench` starts
endif
if get_option('python') != 'off'
  subdir('bindings/python/gpushim')
endif
if get_option('java')
  assert(get_option('ops'), 'the Java package needs -Dops=true')
  subdir('bindings/java/native')
endif
if get_option('examples')
  subdir('examples')
endif
if get_option('benchmarks')
  subdir('bench')
endif
if get_option('tests')
  subdir('tests')
endif
