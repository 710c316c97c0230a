"""One file for each way in. None of them names a particular game."""
