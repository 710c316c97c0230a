"""The page to play on, and its local server. This needs the extra `web`."""
