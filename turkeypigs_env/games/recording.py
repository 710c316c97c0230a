"""A recorded game: its starting position, its random stream there, and the actions played."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from turkeypigs_env.games.chance import CHANCE
from turkeypigs_env.games.kernels import NO_LOG
from turkeypigs_env.games.positions import Position
from turkeypigs_env.games.record import PLAYING, events_since
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array, Record
from turkeypigs_env.support import checks, files, writing

REPLAY_FORMAT = 1  # It adds forfeits. A replay without any is written in format 0.
FORFEITED = " (forfeited)"  # It ends such a player's name, which is all that format 0 says of it.
MAX_REPLAY_BYTES = 20_000_000  # Holds the longest game that max_turns allows.
_REQUIRED = ("game", "format", "options", "position", "chance", "actions")
_START_OF_A_FILE = rb'\A(\xef\xbb\xbf)?\s*\{\s*"game":.*"position":.*"chance":.*"actions":'


class Forfeit(NamedTuple):
    seat: int
    move: int | None  # The number of actions played before it, if that is known.


def _read_forfeits(data: Mapping[str, Any], players: list[str], seats: int) -> Iterator[Forfeit]:
    if "forfeits" not in data:
        yield from (Forfeit(s, None) for s, name in enumerate(players) if name.endswith(FORFEITED))
    for each in checks.items(data.get("forfeits", []), "forfeits", 0, seats):
        checks.mapping(each, "a forfeit", Forfeit._fields, Forfeit._fields)
        seat, move = checks.integer(each["seat"], "a forfeit's seat", 0, seats - 1), each["move"]
        if move is not None:
            move = checks.integer(move, "a forfeit's move", 0, len(data["actions"]))
        yield Forfeit(seat, move)


@dataclass
class Recording:
    """The data of a recorded game. Users get the subclass `Replay`, which can also display it."""

    setup: Setup
    position: dict[str, Any]
    chance: int
    actions: list[int] = field(default_factory=list)
    players: list[str] | None = None
    forfeits: tuple[Forfeit, ...] = ()

    @classmethod
    def starting_at(cls, setup: Setup, g: Record) -> Self:
        return cls(setup, setup.snapshot(g), int(g.streams[CHANCE]))

    def to_data(self) -> dict[str, Any]:
        forfeits = [each._asdict() for each in self.forfeits]
        return {
            "game": self.setup.game.name,
            "format": REPLAY_FORMAT if forfeits else 0,
            "options": self.setup.keywords,
            "players": self.players,
            "position": self.position,
            "chance": f"{self.chance:016x}",  # As text: many JSON tools round large integers.
            "actions": list(self.actions),
            **({"forfeits": forfeits} if forfeits else {}),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        checks.format_version(data.get("format", 0), "the replay", REPLAY_FORMAT)
        if "actions" not in data:
            raise ValueError("it has no 'actions', so it is not a replay")
        checks.mapping(data, "replay", (*_REQUIRED, "players", "forfeits"), _REQUIRED)
        setup = Setup(data["game"], data["options"])
        chance = data["chance"]
        if not isinstance(chance, str) or len(chance) != 16 or chance.strip("0123456789abcdef"):
            raise ValueError(f"chance must be 16 hexadecimal digits, not {checks.shown(chance)}")
        actions = checks.items(data["actions"], "actions", 0, setup.max_decisions)
        players = data.get("players")
        if players is not None:
            players = [str(name) for name in checks.per_seat(players, "players", setup.num_players)]
        forfeits = tuple(_read_forfeits(data, players or [], setup.num_players))
        replay = cls(setup, data["position"], int(chance, 16), actions, players, forfeits)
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

    def scored_states(self) -> Iterator[Array]:
        """Like `states`, but at the end a seat that forfeited has no points and no win."""
        seats = [forfeit.seat for forfeit in self.forfeits]
        for games in self.states():
            if games[0].ending != PLAYING:
                games["points"][0, seats] = games["won"][0, seats] = 0
            yield games

    def seats_forfeited_by(self, move: int) -> list[int]:
        """The seats that had forfeited before this move, or may have."""
        return [forfeit.seat for forfeit in self.forfeits if (forfeit.move or 0) <= move]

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
        for index, games in enumerate(self.scored_states()):
            if index == 0 or games[0].event_count > told or games[0].ending != PLAYING:
                yield games[0], events_since(games[0], told)
                told = games[0].event_count

    def positions(self) -> list[Position]:
        """A snapshot before each action, and one after the last."""
        return [self.setup.snapshot(games[0]) for games in self.states()]
