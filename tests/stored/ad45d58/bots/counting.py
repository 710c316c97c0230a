from counting_settings import STRIDE

from turkeypigs_env import per_game


@per_game
class Counting:
    count = 0

    def act(self, observation, mask):
        self.count += STRIDE
        return mask.nonzero()[0][self.count % int(mask.sum())]
