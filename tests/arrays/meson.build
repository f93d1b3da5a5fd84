executable('arrays', 'condition_numbers.cpp', 'conversions.cpp', 'exact_values.cpp', 'elementwise.cpp', 'formulas.cpp',
  'layouts.cpp', 'products.cpp', 'promotion.cpp', 'reductions.cpp', 'reference_blas.cpp', 'guarantees.cpp', 'solvers.cpp',
  'statistics.cpp', '../conformance/checks.cpp', dependencies: [harness_dep, gpushim_dep],
  override_options: test_options)

# These test the library's insides, so they link it statically.
executable('tilings', 'tilings.cpp', 'product_plans.cpp', '../conformance/checks.cpp',
  dependencies: [harness_dep, gpushim_static_dep], override_options: test_options)
