executable('arrays', 'elementwise.cpp', 'products.cpp', 'reductions.cpp', 'reference.cpp', 'rules.cpp', 'solvers.cpp',
  '../conformance/checks.cpp', dependencies: [harness_dep, gpushim_dep], override_options: test_options)
