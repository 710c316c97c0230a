"""`Policy`, the built-in ones, SB3 models, and `Tables`, which seats policies at many games."""
