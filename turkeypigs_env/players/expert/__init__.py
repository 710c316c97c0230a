"""`expert`: a search over learned values of positions. The same values measure luck."""
