"""Plumbing that knows no game: checks, files, compiling and threads."""
