library_sources += files('error.cpp', 'files.cpp', 'settings.cpp', 'text.cpp', 'trace.cpp',
  windows ? 'process_windows.cpp' : 'process_posix.cpp')
