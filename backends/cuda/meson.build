library_sources += files('context.cpp', 'device.cpp', 'graph.cpp', 'kernel.cpp', 'memory.cpp', 'opencl_c_program.cpp',
  'queue.cpp')
cold_sources += files('compile.cpp', 'device_info.cpp', 'module.cpp', 'program.cpp')
