import numpy as np

from turkeypigs_env.games.record import state_dtype

MIN_SEATS, ROUNDS, SURE_POINTS = 2, 3, 3
PHASES = ("choose", "over")
TAKE, ROLL, WAIT = range(NUM_ACTIONS := 3)
DIE_ROLL, NUM_OUTCOMES = 1, 6
STATE = state_dtype(NUM_ACTIONS, [("turns_left", np.int64)])
