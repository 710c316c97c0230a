"""Games in words and pictures. Nothing here shows a secret."""
