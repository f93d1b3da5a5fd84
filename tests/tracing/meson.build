executable('traced', 'traced.cpp', dependencies: [gpushim_dep, system_deps], override_options: test_options)
