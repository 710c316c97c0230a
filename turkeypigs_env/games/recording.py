"""A recorded game: its starting position, its random stream there, and the actions played."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from turkeypigs_env.games.chance import CHANCE
from turkeypigs_env.games.kernels import NO_LOG
from turkeypigs_env.games.positions import Position
from turkeypigs_env.games.record import PLAYING, events_since
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array, Record
from turkeypigs_env.support import checks, files, writing

REPLAY_FORMAT = 0
MAX_REPLAY_BYTES = 20_000_000  # Holds the longest game that max_turns allows.
_REQUIRED = ("game", "format", "options", "position", "chance", "actions")
_START_OF_A_FILE = rb'\A(\xef\xbb\xbf)?\s*\{\s*"game":.*"position":.*"chance":.*"actions":'


@dataclass
class Recording:
    """The data of a recorded game. Users get the subclass `Replay`, which can also display it."""

    setup: Setup
    position: dict[str, Any]
    chance: int
    actions: list[int] = field(default_factory=list)
    players: list[str] | None = None

    @classmethod
    def starting_at(cls, setup: Setup, g: Record) -> Self:
        return cls(setup, setup.snapshot(g), int(g.streams[CHANCE]))

    def to_data(self) -> dict[str, Any]:
        return {
            "game": self.setup.game.name,
            "format": REPLAY_FORMAT,
            "options": self.setup.keywords,
            "players": self.players,
            "position": self.position,
            "chance": f"{self.chance:016x}",  # As text: many JSON tools round large integers.
            "actions": list(self.actions),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        checks.format_version(data.get("format", 0), "the replay", REPLAY_FORMAT)
        if "actions" not in data:
            raise ValueError("it has no 'actions', so it is not a replay")
        checks.mapping(data, "replay", (*_REQUIRED, "players"), _REQUIRED)
        setup = Setup(data["game"], data["options"])
        chance = data["chance"]
        if not isinstance(chance, str) or len(chance) != 16 or chance.strip("0123456789abcdef"):
            raise ValueError(f"chance must be 16 hexadecimal digits, not {checks.shown(chance)}")
        actions = checks.items(data["actions"], "actions", 0, setup.max_decisions)
        players = data.get("players")
        if players is not None:
            players = [str(name) for name in checks.per_seat(players, "players", setup.num_players)]
        replay = cls(setup, data["position"], int(chance, 16), actions, players)
        replay.last_state()  # This checks every action.
        return replay

    @classmethod
    def load(cls, path: files.PathLike) -> Self:
        data = files.read_json(path, MAX_REPLAY_BYTES, keep=("players",))
        try:
            return cls.from_data(data)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def save(self, path: files.PathLike) -> None:
        """Write it as JSON. It replaces an earlier replay, and no other file."""
        writing.check_replaceable(path, "replay", _START_OF_A_FILE)
        writing.write_json(path, self.to_data())

    def _first_state(self) -> Array:
        games = self.setup.restore(self.position)
        games["streams"][0, CHANCE] = self.chance
        return games

    def _check_legal(self, g: Record, index: int) -> None:
        if g.ending != PLAYING:
            raise ValueError(f"actions[{index}] comes after the end of the game")
        action = checks.integer(self.actions[index], f"actions[{index}]", 0, self.setup.game.wait)
        if not g.legal[action]:
            raise ValueError(f"actions[{index}]: {self.setup.why_illegal(g, action)}")

    def states(self) -> Iterator[Array]:
        """Yield the game before each action and after the last, as one record updated in place."""
        games = self._first_state()
        yield games
        for index, action in enumerate(self.actions):
            self._check_legal(games[0], index)
            self._play(games, np.array([action], np.int64))
            yield games

    def last_state(self) -> Array:
        checked = checks.integers(self.actions, "actions", 0, self.setup.game.wait)
        games, played = self._after(actions := np.array(checked, np.int64))
        if played < len(actions):
            self._check_legal(self._after(actions[:played])[0][0], played)
        return games

    def _after(self, actions: Array) -> tuple[Array, int]:
        """Play the actions in one kernel call. Also return how many preceded any illegal one."""
        replaced = self._play(games := self._first_state(), actions)
        made = int(games[0].decisions)
        return games, min(int(replaced.argmax()), made) if replaced.any() else made

    def _play(self, games: Array, actions: Array) -> Array:
        first, replaced = np.zeros(len(actions), np.int64), np.empty(len(actions), bool)
        self.setup.game.kernels.move(games, first, actions, replaced, NO_LOG)
        return replaced

    def scenes(self) -> Iterator[tuple[Record, list[list[int]]]]:
        """Yield (state, new events) at the start, at the end, and whenever there are events."""
        told = 0
        for index, games in enumerate(self.states()):
            if index == 0 or games[0].event_count > told or games[0].ending != PLAYING:
                yield games[0], events_since(games[0], told)
                told = games[0].event_count

    def positions(self) -> list[Position]:
        """A snapshot before each action, and one after the last."""
        return [self.setup.snapshot(games[0]) for games in self.states()]
