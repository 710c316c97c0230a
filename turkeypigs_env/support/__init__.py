"""Helpers that know no game: checks, files, output folders, users' code, threads and workers."""
