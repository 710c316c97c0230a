"""Plumbing that knows no game: checks, files, output folders and workers."""
