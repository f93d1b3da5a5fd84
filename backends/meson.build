library_sources += files(
  'backend.cpp',
  'cuda/compile.cpp', 'cuda/context.cpp', 'cuda/device.cpp', 'cuda/module.cpp', 'cuda/program.cpp', 'cuda/queue.cpp',
  'opencl/axis_swap.cpp', 'opencl/binaries.cpp', 'opencl/views.cpp',
  'opencl/build.cpp', 'opencl/context.cpp', 'opencl/device.cpp', 'opencl/program.cpp', 'opencl/queue.cpp',
  'opencl/build_log.cpp', 'opencl/shifting_entry.cpp', 'opencl/signatures.cpp')
library_sources += files('cuda/graph.cpp', 'cuda/kernel.cpp', 'cuda/opencl_c.cpp',
  'host/device.cpp', 'host/imports.cpp', 'host/kernel.cpp', 'host/program.cpp', 'host/queue.cpp')
