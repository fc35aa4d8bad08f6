"""Reading the syntax of users' code, and recording the values of its expressions."""
