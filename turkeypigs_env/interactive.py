"""A game of one person against policies, for the terminal and the browser alike."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from turkeypigs_env.bots.per_game import PerGamePolicy
from turkeypigs_env.display.wording import PERSON
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.population import half_named
from turkeypigs_env.replays import Replay
from turkeypigs_env.reviews.one_game import analyse, own_values
from turkeypigs_env.specs import load_isolated
from turkeypigs_env.support import writing

_ONLY_GAME = np.zeros(1, np.int64)


def one_for_each_opponent(against: Sequence[str], players: int) -> list[str]:
    if len(against) not in (1, players - 1):
        raise ValueError(f"--against takes 1 or {players - 1} policies for {players} players")
    return [*against] if len(against) > 1 else [*against] * (players - 1)


def seated(replay: Replay, against: Sequence[str], seat: int) -> list[str]:
    """Name each seat's player. One from a half of the population is drawn by the game's seed."""
    players, random = replay.setup.num_players, seeds.random_for("opponents", replay.chance)
    clockwise = [PERSON]
    for spec in one_for_each_opponent(against, players):
        pool = half_named(replay.setup.game, spec) or [spec]
        clockwise.append(pool[random.integers(len(pool))])
    return [clockwise[(other - seat) % players] for other in range(players)]


def opponents_of(players: Sequence[str], seat: int) -> list[str]:
    """Return the other players, clockwise from that seat."""
    return [*players[seat + 1 :], *players[:seat]]


class InteractiveGame:
    """It goes on from the end of a replay whose players are specs, and saves after every move."""

    def __init__(self, replay: Replay, path: Path, adviser: str) -> None:
        self.replay, self.path, self.specs = replay, path, replay.players or []
        self.seat, self.adviser = self.specs.index(PERSON), adviser
        # The adviser is the policy that gives hints. It follows the game from the person's seat.
        specs = [adviser if spec == PERSON else spec for spec in self.specs]
        loaded = {spec: load_isolated(replay.setup, spec) for spec in dict.fromkeys(specs)}
        self.policies = [loaded[spec] for spec in specs]
        for policy in loaded.values():
            policy.reset(replay.chance % 2**32)
        self._remembering = [policy for policy in loaded.values() if policy.has_memory]
        self.games = self._catch_up() if self._remembering else replay.last_state()
        self.g, self._moves_saved = self.games[0], -1
        self.save()

    def _catch_up(self) -> Array:
        """Seat the policies with memory, and show them the game so far."""
        for played, games in enumerate(self.replay.states()):
            for policy in self._remembering:
                if not played:
                    held = [each is policy for each in self.policies]
                    policy.begin_games(games, _ONLY_GAME, np.array([held]))
                policy.watch(games)
            acting = self.policies[games[0].to_act] if played < len(self.replay.actions) else None
            if acting and acting.has_memory and not isinstance(acting, PerGamePolicy):
                # Such a policy updates its memory only as it decides, so repeat its past decisions.
                acting.decide_at(games, _ONLY_GAME, np.zeros(1, np.uint64))
        return games

    @property
    def is_over(self) -> bool:
        return bool(self.g.ending != PLAYING)

    @property
    def legal(self) -> list[int]:
        """The person's legal actions. There are none while another seat is to act."""
        is_due = not self.is_over and self.g.to_act == self.seat
        return np.flatnonzero(self.g.legal).tolist() if is_due else []

    def policy_choice(self) -> int:
        """Ask the opponent that is to act or, in the person's turn, the adviser."""
        # The random bits depend only on the replay, so that resuming does not change the game.
        draws = seeds.expand([self.replay.chance, len(self.replay.actions)], 1)
        return int(self.policies[self.g.to_act].decide_at(self.games, _ONLY_GAME, draws)[0])

    def expert_values(self) -> dict[int, float]:
        """The win share after each legal action, by what the acting seat can see."""
        return own_values(self.g, analyse(self.replay.setup, self.games, _ONLY_GAME, seed=0)[0][0])

    def move(self, action: int) -> None:
        self.replay.setup.game.kernels.move_one(self.games, action, np.empty(len(self.specs)))
        self.replay.actions.append(action)
        self.save()
        for policy in self._remembering:
            policy.watch(self.games)
            policy.end_games(self.games)

    def close(self) -> None:
        """End the processes of its bots."""
        for policy in self.policies:
            policy.close()

    def save(self) -> None:
        """Write only new moves, as another program may have gone on with the file since."""
        if self._moves_saved < len(self.replay.actions):
            # `Replay.save` might refuse reformatted JSON. This file is new, or was this game's.
            writing.write_json(self.path, self.replay.to_data())
            self._moves_saved = len(self.replay.actions)
