"""`heuristic` and `search`, which need no training. People's figures rest on their moves."""
