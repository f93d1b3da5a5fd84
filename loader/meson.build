library_sources += files('algebra.cpp', 'cuda.cpp', 'function.cpp', 'nvrtc.cpp', 'opencl.cpp', 'opencl_vendors.cpp',
  'search.cpp')
if windows
  library_sources += files('library_windows.cpp', 'locations_windows.cpp', 'host_guard_windows.cpp')
else
  library_sources += files('library_posix.cpp', 'host_guard_posix.cpp',
    host_machine.system() == 'darwin' ? 'locations_macos.cpp' : 'locations_linux.cpp')
endif
library_sources += files('constants.cpp', 'description.cpp', 'traced_call.cpp')
