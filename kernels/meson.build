library_sources += files('cache.cpp')
library_sources += files('code.cpp', 'opencl_types.cpp', 'ptx.cpp', 'signature.cpp', 'source.cpp', 'tokens.cpp')
