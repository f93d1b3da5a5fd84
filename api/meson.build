library_sources += files('boundary.cpp', 'buffers.cpp', 'graphs.cpp', 'native_handles.cpp', 'queues.cpp', 'tracing.cpp')
cold_sources += files('bundles.cpp', 'devices.cpp', 'images.cpp', 'programs.cpp', 'signatures.cpp')

# The second keeps fmt from linking in the locales, which are a seventh of a static build.
library_args = ['-DGPUSHIM_VERSION="@0@"'.format(meson.project_version()), '-DFMT_STATIC_THOUSANDS_SEPARATOR=44']
if get_option('unity') != 'off'
  # Only two files need fmt's body, and they ask for it. In a unity build an earlier file has included fmt by then.
  library_args += '-DFMT_HEADER_ONLY'
endif
headers = ['gpushim.h', 'gpushim.hpp']
if get_option('ops')
  ops_sources += files('array_views.cpp', 'arrays.cpp')
  headers += ['gpushim_ops.h', 'gpushim_ops.hpp']
  library_args += cpp.get_supported_arguments('-fopenmp-simd')  # the pragma alone, which needs no run-time library
  if cpp.get_id() == 'clang'
    library_args += '-Wno-pass-failed'  # one loop with that pragma serves all formulas, and some cannot be vectorised
  endif
endif
link_args = []
if windows
  library_args += ['-DGPUSHIM_EXPORT', '-DNOMINMAX', '-DWIN32_LEAN_AND_MEAN']
elif host_machine.system() == 'darwin'
  link_args += '-Wl,-exported_symbol,_gpushim_*'
else
  # The script hides the standard library's templates too. Unloading would strand the handlers that gpushim installs.
  link_args += ['-Wl,--version-script=' + meson.current_source_dir() / 'exports.map', '-Wl,-z,nodelete']
endif

compiling = {'include_directories': [root_include, public_include], 'dependencies': system_deps,
  'gnu_symbol_visibility': 'inlineshidden', 'cpp_pch': get_option('unity') == 'off' ? ['pch/standard.hpp'] : []}
is_optimised = get_option('optimization') in ['2', '3']
parts = [
  static_library('cold', cold_sources, cpp_args: library_args, kwargs: compiling,
    override_options: is_optimised ? ['optimization=s'] : []),
  # A launch inlines all that it can see, so it must not be compiled together with the rest.
  static_library('launches', 'launches.cpp', cpp_args: library_args, kwargs: compiling + {'cpp_pch': []})]
if get_option('ops')
  parts += static_library('ops', ops_sources, cpp_args: library_args, kwargs: compiling)
endif
objects = []
foreach part : parts
  objects += part.extract_all_objects(recursive: false)
endforeach

libraries = both_libraries('gpushim', library_sources,
  objects: objects,
  cpp_args: library_args + (cpp.get_id() == 'gcc' ? ['-fno-inline-functions'] : []),
  link_args: link_args,
  link_depends: 'exports.map',
  install: true,
  kwargs: compiling + (is_wheel ? {'install_dir': library_folder} : {'version': meson.project_version()}))

gpushim_dep = declare_dependency(include_directories: public_include, link_with: libraries.get_shared_lib())
gpushim_static_dep = declare_dependency(include_directories: public_include, link_with: libraries.get_static_lib(),
  dependencies: system_deps)
meson.override_dependency('gpushim', gpushim_dep)

install_headers(headers)
import('pkgconfig').generate(libraries.get_shared_lib(), name: 'gpushim', libraries_private: ['-lstdc++', '-lm'],
  description: 'Runs GPU kernels on whatever device is present, and links against no GPU library')

cmake_folder = get_option('libdir') / 'cmake' / 'gpushim'
up = ''
foreach part : cmake_folder.split('/')
  up += '/..'
endforeach
prefix = '${CMAKE_CURRENT_LIST_DIR}' + up
shared_name = fs.name(libraries.get_shared_lib().full_path())
foreach name : ['gpushimConfig.cmake', 'gpushimConfigVersion.cmake']
  configure_file(input: 'cmake' / name + '.in', output: name, install_dir: cmake_folder, install_tag: 'devel',
    format: 'cmake@', configuration: {
      'VERSION': meson.project_version(),
      'INCLUDE': prefix / get_option('includedir'),
      'LIBRARIES': prefix / get_option('libdir'),
      'SHARED': prefix / get_option(windows ? 'bindir' : 'libdir') / shared_name})
endforeach
