cold_sources += files('bundle.cpp', 'native_code.cpp', 'pack.cpp', 'pasting.cpp', 'sections.cpp',
  'source_digest.cpp')
cold_sources += files('code.cpp', 'opencl_types.cpp', 'ptx.cpp', 'signature.cpp', 'source.cpp', 'tokens.cpp')
subdir('cross')
if get_option('ops')
  subdir('builtin')
endif
