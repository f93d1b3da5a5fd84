# The fakes are ELF libraries with version scripts. tests/windows builds its own.
if host_machine.system() != 'linux'
  subdir_done()
endif

subdir('fakes')

executable('scenarios',
  'machine.cpp', 'c_api_validation.cpp', 'cuda_faults.cpp', 'cuda_graphs.cpp', 'cuda_memory.cpp', 'cuda_streams.cpp',
  'old_drivers.cpp', 'opencl_quirks.cpp', 'forks.cpp', 'pool.cpp', 'settings.cpp', 'staging.cpp',
  cpp_args: '-DFAKES_FOLDER="@0@"'.format(meson.current_build_dir() / 'fakes'),
  dependencies: [harness_dep, gpushim_dep],
  link_depends: fakes,
  override_options: test_options)

executable('late_release', 'late_release.c',
  include_directories: public_include,
  dependencies: system_deps,
  override_options: test_options)
