"""`heuristic` and `search`, which need no training. Users' results depend on their exact moves."""
