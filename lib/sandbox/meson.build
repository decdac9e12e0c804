# The inspector and the program each compile these in.
sandbox_sources = files('checks.c', 'connection.c')
