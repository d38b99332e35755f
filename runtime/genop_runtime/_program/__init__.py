"""What is built from op functions: operators, variables, functions, control flow."""
