"""Running a user's code as a `Policy`: loading it, calling it, and giving it its own process."""
