foreach name : ['hook_safety', 'raw_ledger']
  executable(name, name + '.c', include_directories: shim_include,
             dependencies: [sim_driver, threads])
endforeach

# The tests of packaging compile it anew, for an old glibc.
executable('probes_closefrom', 'probes_closefrom.c', link_args: '-ldl')
