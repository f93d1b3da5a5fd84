executable('bundles', 'api.cpp', dependencies: [harness_dep, gpushim_dep], override_options: test_options)
