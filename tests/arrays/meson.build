executable('arrays', 'conditions.cpp', 'conversions.cpp', 'elements.cpp', 'elementwise.cpp', 'formulas.cpp',
  'layouts.cpp', 'products.cpp', 'promotion.cpp', 'reductions.cpp', 'reference.cpp', 'rules.cpp', 'solvers.cpp',
  'statistics.cpp', '../conformance/checks.cpp', dependencies: [harness_dep, gpushim_dep],
  override_options: test_options)
