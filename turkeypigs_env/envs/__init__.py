"""The environments: a module for each interface, and their shared parts. None is game-specific."""
