library_sources += files('arguments.cpp', 'buffer.cpp', 'checking.cpp', 'collectors.cpp', 'device.cpp', 'drivers.cpp',
  'graph.cpp', 'graph_steps.cpp', 'kernel.cpp', 'lodging.cpp', 'outbox.cpp', 'packed_call.cpp', 'pool.cpp',
  'program.cpp', 'properties.cpp', 'queue.cpp', 'relay.cpp', 'retirement.cpp', 'selector.cpp', 'shape.cpp',
  'staging.cpp', 'stopwatch.cpp', 'transfers.cpp')
