conformance_fixtures = ['checks.cpp', 'device_under_test.cpp', 'every_api_call.cpp', 'queue_blocker.cpp',
  windows ? 'raw_drivers_windows.cpp' : 'raw_drivers_posix.cpp']
conformance_cases = ['addresses.cpp', 'api_rules.cpp', 'arguments.cpp', 'buffers.cpp', 'callbacks.cpp',
  'code_kinds.cpp', 'graphs.cpp', 'image_launches.cpp', 'images.cpp', 'kernel_faults.cpp', 'launch_ranges.cpp',
  'mappings.cpp', 'memory.cpp', 'movable_memory.cpp',
  'native_handles.cpp', 'packed_call.cpp', 'properties.cpp', 'queues.cpp', 'region_copies.cpp', 'samples.cpp',
  'selectors.cpp', 'signatures.cpp', 'source_builds.cpp', 'stream_capture.cpp', 'stream_launches.cpp',
  'thread_stress.cpp', 'threads_and_contexts.cpp', 'transfer_sizes.cpp',
  windows ? [] : 'process_state_posix.cpp']
conformance_model = ['model/cases.cpp', 'model/commands.cpp', 'model/external_memory.cpp', 'model/leak_check.cpp',
  'model/pending_event.cpp', 'model/random_program.cpp', 'model/synchronizer.cpp']

conformance = executable('conformance', conformance_fixtures, conformance_cases, conformance_model,
  dependencies: [gpushim_dep, harness_dep],
  override_options: test_options)
