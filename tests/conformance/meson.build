conformance = executable('conformance',
  'checks.cpp', 'hold.cpp', 'subject.cpp', 'tour.cpp',
  'arguments.cpp', 'buffers.cpp', 'code.cpp', 'graphs.cpp', 'guest.cpp', 'large_objects.cpp', 'memory.cpp', 'movable_memory.cpp',
  'native_handles.cpp', 'packed_call.cpp', 'properties.cpp', 'queues.cpp', 'ranges.cpp', 'rules.cpp', 'samples.cpp',
  'selectors.cpp', 'signatures.cpp', 'source.cpp', 'stress.cpp',
  windows ? 'raw_drivers_windows.cpp' : ['probes_posix.cpp', 'raw_drivers_posix.cpp'],
  dependencies: [gpushim_dep, harness_dep],
  override_options: test_options)
