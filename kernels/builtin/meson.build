cold_sources += files('catalogue.cpp')
ptx_generator_sources = files('generate.cpp')
