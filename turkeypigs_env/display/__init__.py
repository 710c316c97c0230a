"""Render games as text and pictures, without ever showing hidden information."""
