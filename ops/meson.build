ops_sources += files('checks.cpp', 'compute.cpp', 'condition.cpp', 'elementwise.cpp', 'factors.cpp', 'host_arrays.cpp',
  'kernel_engine.cpp', 'kernels.cpp', 'overlap.cpp', 'pivots.cpp', 'products.cpp', 'promotion.cpp', 'reductions.cpp',
  'solvers.cpp', 'triangles.cpp', 'view.cpp', 'workbench.cpp')
ops_sources += files('host/conversions.cpp', 'host/engine.cpp', 'host/formulas.cpp', 'host/product.cpp',
  'host/reductions.cpp', 'host/tasks.cpp')
ops_sources += files('vendors/blas.cpp', 'vendors/clblast.cpp', 'vendors/cuda.cpp', 'vendors/vendor.cpp')
