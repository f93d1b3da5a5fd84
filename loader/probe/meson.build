# The library embeds this program. With its code in pages of its own, more than half of the file would be padding.
probe_link_args = windows ? ['-municode'] : cpp.get_supported_link_arguments('-Wl,-z,noseparate-code')
probe = executable('gpushim-probe', 'probe.c', dependencies: system_deps, link_args: ['-s'] + probe_link_args)
cold_sources += custom_target(input: probe, output: 'probe_bytes.h',
  command: [find_program('python3'), files('embed.py'), '@INPUT@', '@OUTPUT@'])
