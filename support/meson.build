system = windows ? 'windows' : 'posix'
cold_sources += files('cache.cpp', 'demangle.cpp', 'error.cpp', 'files.cpp', 'inflate.cpp', 'settings.cpp', 'text.cpp')
cold_sources += files('os/console.cpp', 'os/processor.cpp', 'os/temp_dir.cpp', f'os/child_process_@system@.cpp',
  f'os/machine_@system@.cpp', f'os/private_folder_@system@.cpp', f'os/process_@system@.cpp',
  f'os/shared_file_@system@.cpp', 'os/waiting_child.cpp')
cold_sources += files('trace/destination.cpp', 'trace/device_work.cpp', 'trace/interposer.cpp', 'trace/output.cpp',
  'trace/run.cpp', 'trace/saved_programs.cpp', f'trace/crash_handler_@system@.cpp', f'trace/termination_@system@.cpp',
  'trace/sinks/lines.cpp', 'trace/sinks/object_ledger.cpp', 'trace/sinks/time_union.cpp')
library_sources += files('half.cpp', 'interrupts.cpp', 'thread_pool.cpp', 'os/non_temporal_copy.cpp')
library_sources += files('trace/active_calls.cpp', 'trace/dispatcher.cpp', 'trace/sinks/batch_writer.cpp',
  'trace/sinks/json.cpp', 'trace/sinks/summary.cpp')
