"""Why a game was won or lost, by the values of the expert."""
