cold_sources += files('catalogue.cpp')
ops_sources += files('engine.cpp', 'kernel_cache.cpp', 'product_launch.cpp', 'product_plan.cpp')
ptx_generator_sources = files('generate_ptx.cpp')
