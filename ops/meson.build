ops_sources += files('checks.cpp', 'elementwise.cpp', 'factors.cpp', 'kernel_engine.cpp', 'kernels.cpp',
  'pivots.cpp', 'products.cpp', 'reductions.cpp', 'solvers.cpp', 'triangles.cpp', 'view.cpp', 'workbench.cpp')
ops_sources += files('host/engine.cpp', 'host/formulas.cpp', 'host/product.cpp', 'host/reductions.cpp',
  'host/tasks.cpp')
ops_sources += files('vendors/blas.cpp', 'vendors/clblast.cpp', 'vendors/cuda.cpp', 'vendors/vendor.cpp')
