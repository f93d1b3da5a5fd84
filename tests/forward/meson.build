if not forwards_cuda
  subdir_done()
endif

foreach name : ['both_apis', 'failing_calls']
  executable(name, name + '.c',
    c_args: cuda_args,
    link_with: [forward_libraries['cuda'], forward_libraries['opencl']],
    dependencies: system_deps,
    override_options: test_options)
endforeach
