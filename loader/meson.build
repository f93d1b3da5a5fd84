cold_sources += files('algebra.cpp', 'cuda.cpp', 'function.cpp', 'nvrtc.cpp', 'opencl.cpp', 'opencl_vendors.cpp',
  'probe.cpp', 'search.cpp')
subdir('probe')
if windows
  cold_sources += files('library_windows.cpp', 'locations_windows.cpp', 'host_guard_windows.cpp')
else
  system = host_machine.system() == 'darwin' ? 'macos' : 'linux'
  cold_sources += files('library_posix.cpp', 'host_guard_posix.cpp', f'linkage_@system@.cpp', f'locations_@system@.cpp')
endif
cold_sources += files('constants.cpp', 'description.cpp')
library_sources += files('traced_call.cpp')
