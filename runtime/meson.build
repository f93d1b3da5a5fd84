library_sources += files('arguments.cpp', 'buffer.cpp', 'collectors.cpp', 'device.cpp', 'drivers.cpp', 'kernel.cpp',
  'packed_call.cpp', 'program.cpp', 'properties.cpp', 'queue.cpp', 'retirement.cpp', 'selector.cpp', 'shape.cpp',
  'transfers.cpp')
library_sources += files('checking.cpp', 'lodging.cpp', 'pool.cpp', 'relay.cpp', 'staging.cpp', 'stopwatch.cpp')
