shared_library('cuda', stand_in_source, soversion: '1', install_dir: companion_folder / 'cuda', kwargs: stand_in_options)
