"""Users' code as a `Policy`: loading it, calling it, and the process that holds it."""
