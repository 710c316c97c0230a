"""One file for each interface, over the parts that they share. None names a particular game."""
