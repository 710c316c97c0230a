"""Replays: where a game began, the state of its dice, and the actions played."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from turkeypigs_env.display.texts import get_text
from turkeypigs_env.display.wording import player_names
from turkeypigs_env.games.chance import CHANCE
from turkeypigs_env.games.record import PLAYING, events_since
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.support import checks, extras, files, writing
from turkeypigs_env.support.compiled import Array, Record

REPLAY_FORMAT = 0
MAX_REPLAY_BYTES = 20_000_000  # Holds the longest game that max_turns allows.
MAX_GIF_FRAMES = 1000
_REQUIRED = ("game", "format", "options", "position", "chance", "actions")
_START_OF_A_FILE = rb'\A(\xef\xbb\xbf)?\s*\{\s*"game":.*"position":.*"chance":.*"actions":'


@dataclass
class Replay:
    """A recorded game, from `load_replay` or an environment's `replay()`.

    Args:
        setup: The game, player count and options. Each argument is kept as an attribute.
        position: Where it began, hidden parts included.
        chance: The state of the game's random stream there.
        actions: Every seat's actions, in order.
        players: Who sat in each seat, if that is known.

    Examples:
        >>> env = happy_turkey_day_v0.env()
        >>> env.reset(seed=0)
        >>> env.step(6)
        >>> [position["phase"] for position in env.replay().positions()]
        ['diet', 'choose']
    """

    setup: Setup
    position: dict[str, Any]
    chance: int
    actions: list[int] = field(default_factory=list)
    players: list[str] | None = None

    @classmethod
    def starting_at(cls, setup: Setup, g: Record) -> "Replay":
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
    def from_data(cls, data: Mapping[str, Any]) -> "Replay":
        checks.format_version(data.get("format", 0), "the replay", REPLAY_FORMAT)
        if "actions" not in data:
            raise ValueError("it has no 'actions', so it is not a replay")
        checks.mapping(data, "replay", (*_REQUIRED, "players"), _REQUIRED)
        setup = Setup(data["game"], data["options"])
        chance = data["chance"]
        if not isinstance(chance, str) or len(chance) != 16 or chance.strip("0123456789abcdef"):
            raise ValueError(f"chance must be 16 hexadecimal digits, not {checks.shown(chance)}")
        actions = checks.items(data["actions"], "actions", 0, setup.max_decisions)
        actions = checks.integers(actions, "actions", 0, setup.game.wait)
        players = data.get("players")
        if players is not None:
            players = [str(name) for name in checks.per_seat(players, "players", setup.num_players)]
        replay = cls(setup, data["position"], int(chance, 16), actions, players)
        replay.last_state()
        return replay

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
        """The game before each action and after the last: one array of one record, moving on."""
        games, rewards = self._first_state(), np.empty(self.setup.num_players)
        yield games
        for index, action in enumerate(self.actions):
            self._check_legal(games[0], index)
            self.setup.game.kernels.move_one(games, int(action), rewards)
            yield games

    def last_state(self) -> Array:
        checked = checks.integers(self.actions, "actions", 0, self.setup.game.wait)
        games, played = self._after(actions := np.array(checked, np.int64))
        if played < len(actions):
            self._check_legal(self._after(actions[:played])[0][0], played)
        return games

    def _after(self, actions: Array) -> tuple[Array, int]:
        """Play these in one compiled call. Also return how many came before an illegal one."""
        games, replaced = self._first_state(), np.empty(len(actions), bool)
        no_log = np.zeros((0, 0), np.int8)
        self.setup.game.kernels.move(games, np.zeros_like(actions), actions, replaced, no_log)
        made = int(games[0].decisions)
        return games, min(int(replaced.argmax()), made) if replaced.any() else made

    def scenes(self) -> Iterator[tuple[Record, list[list[int]]]]:
        """The start, and the state after each action that showed something, with its events."""
        told = 0
        for index, games in enumerate(self.states()):
            if index == 0 or games[0].event_count > told or games[0].ending != PLAYING:
                yield games[0], events_since(games[0], told)
                told = games[0].event_count

    def pages(self) -> Iterator[str]:
        """Each scene in words."""
        text = get_text(self.setup.game)
        for g, events in self.scenes():
            news = [*text.narrate(g, events), ""] if events else []
            yield "\n".join([*news, text.table(g, with_news=False)])

    def write_gif(self, path: files.PathLike, seconds: float = 1.5) -> None:
        """Write an animation that shows each scene for `seconds`. It needs the extra `render`.

        It replaces only such an animation.
        """
        extras.require("render", "writing a GIF", "PIL")
        from turkeypigs_env.display import pixels

        seconds = checks.number(seconds, "seconds", 0.02, 60)
        if (count := sum(1 for _ in self.scenes())) > MAX_GIF_FRAMES:
            raise ValueError(
                f"the replay has {count:,} scenes; a GIF holds at most {MAX_GIF_FRAMES:,}"
            )
        scenes = (g for g, _ in self.scenes())
        pixels.write_gif(self.setup.game, scenes, player_names(self.players), path, seconds)

    def write_html(self, path: files.PathLike) -> None:
        """Write a page that plays the game with its `review`, and needs no other file.

        It replaces only such a page. In a notebook, a replay shows the same by itself.
        """
        from turkeypigs_env.reviews import page

        page.write_page(self, path)

    def _repr_html_(self) -> str | None:
        from turkeypigs_env.reviews import page

        return page.for_notebook(self)

    def positions(self) -> list[dict[str, Any]]:
        """A snapshot before each action, and one after the last."""
        return [self.setup.snapshot(games[0]) for games in self.states()]


def load_replay(path: files.PathLike) -> Replay:
    """Read a replay, and check every action in it.

    Args:
        path: A JSON file of at most 20 MB.

    Examples:
        >>> env = happy_turkey_day_v0.env()
        >>> env.reset(seed=0)
        >>> env.step(6)
        >>> env.replay().save("game.json")
        >>> load_replay("game.json").actions
        [6]
    """
    data = files.read_json(path, MAX_REPLAY_BYTES, keep=("players",))
    try:
        return Replay.from_data(data)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
