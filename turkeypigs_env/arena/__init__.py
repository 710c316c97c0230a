"""Measuring policies against each other."""
