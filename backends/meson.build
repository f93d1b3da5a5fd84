library_sources += files('backend.cpp', 'device_info.cpp', 'memory_budget.cpp', 'poll.cpp')
cold_sources += files('linear_image.cpp')
foreach line : fs.read('list.def').split('\n')
  if line.startswith('GPUSHIM_BACKEND(')
    subdir(line.split('(')[1].split(')')[0])
  endif
endforeach
