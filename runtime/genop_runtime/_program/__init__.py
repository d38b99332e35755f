"""Programs from ops: operators, variables, functions, branches and loops."""
