"""Running independent tasks on local processes or on Ray."""
