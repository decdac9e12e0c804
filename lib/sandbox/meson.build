# The inspector and the program each compile these in.
sandbox_sources = files('checks.c', 'columns.c', 'connection.c', 'ddl.c', 'guard.c', 'literals.c', 'twin.c')
