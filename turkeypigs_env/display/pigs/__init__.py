"""The Three Little Pigs in words and pictures."""
