probe = configuration_data()
probe.set('NAME', 'kTypeProbe')
probe.set('TEXT', import('fs').read('opencl/type_probe.cl'))
configure_file(input: 'embedded_text.hpp.in', output: 'type_probe.cl.hpp', configuration: probe)

library_sources += files(
  'backend.cpp',
  'cuda/compile.cpp', 'cuda/context.cpp', 'cuda/device.cpp', 'cuda/module.cpp', 'cuda/program.cpp', 'cuda/queue.cpp',
  'opencl/build.cpp', 'opencl/context.cpp', 'opencl/device.cpp', 'opencl/program.cpp', 'opencl/queue.cpp',
  'opencl/signatures.cpp')
