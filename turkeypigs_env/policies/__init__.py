"""`Policy`, its built-in and SB3 subclasses, and `Tables`, which seats them at many games."""
