"""Happy Turkey Day in words and pictures."""
