library_sources += files('context.cpp', 'device.cpp', 'graph.cpp', 'kernel.cpp', 'memory.cpp', 'opencl_c_program.cpp',
  'queue.cpp')
cold_sources += files('bundle_program.cpp', 'device_info.cpp', 'module.cpp', 'module_loader.cpp', 'occupancy.cpp',
  'program.cpp')
cold_sources += files('compiler/compile.cpp', 'compiler/nvrtc_run.cpp', 'compiler/source_compiler.cpp',
  'compiler/standard_headers.cpp', 'compiler/toolkit_headers.cpp')
