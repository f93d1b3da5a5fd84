shared_library('OpenCL', stand_in_source, soversion: '1', install_dir: companion_folder / 'opencl',
  link_args: '-Wl,--version-script=' + symbol_versions.full_path(), link_depends: symbol_versions,
  kwargs: stand_in_options)
