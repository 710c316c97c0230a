"""A game with its player count and options checked: the source of every state record."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from turkeypigs_env.games import checks, get_game, seeds
from turkeypigs_env.games.chance import CHANCE, EPISODES
from turkeypigs_env.games.compiled import Array, Record
from turkeypigs_env.games.game import Game

POSITION_FORMAT = 0
DEFAULT_PLAYERS = 4
REWARDS = ("win", "score")


def as_bytes(games: Array) -> Array:
    """Records as rows of bytes, which NumPy copies far faster than field by field."""
    return games.view(np.uint8).reshape(len(games), games.dtype.itemsize)


class Setup:
    def __init__(
        self,
        game: str | Game,
        options: Mapping[str, Any],
        reward: str = "win",
        keywords: Iterable[str] = (),
    ) -> None:
        """`options` may hold num_players. `keywords` are the caller's others, for its errors."""
        self.game = get_game(game) if not isinstance(game, Game) else game
        defaults = self.game.options.DEFAULTS
        checks.mapping(options, self.game.name, ["num_players", *defaults, *keywords])
        counts = self.game.player_counts
        players = options.get("num_players", DEFAULT_PLAYERS)
        self.num_players = checks.integer(players, "num_players", counts[0], counts[-1])
        self.options = self.game.options.check_options({**defaults, **options})
        self.reward = checks.one_of(reward, "reward", REWARDS)
        self._template = np.zeros(1, self.game.state.STATE)
        g = self._template[0]
        g.num_players, g.rewards_score = self.num_players, self.reward == "score"
        self.game.options.store_options(g, self.options)
        self.max_decisions = self.game.options.max_decisions(g)

    def __reduce__(self) -> tuple[Any, ...]:
        return Setup, (self.game, self.keywords, self.reward)

    @property
    def keywords(self) -> dict[str, Any]:
        """What makes the same game through any constructor."""
        return {"num_players": self.num_players, **self.options}

    def blank(self, count: int) -> Array:
        """Records that hold the options, and no game yet."""
        return self.from_bytes(np.repeat(as_bytes(self._template), count, axis=0))

    def from_bytes(self, rows: Array) -> Array:
        return rows.view(self.game.state.STATE).reshape(len(rows))

    def copy(self, games: Array) -> Array:
        return self.from_bytes(as_bytes(games).copy())

    def deal(self, streams: Array, positions: list[Any] | None = None) -> Array:
        """A new game for each stream of episodes, or the position given for it."""
        games = self.blank(len(streams))
        games["streams"][:, EPISODES] = streams
        self.game.kernels.deal(games, np.arange(len(games)))
        for index, position in enumerate(positions or []):
            if position is not None:
                restored = self.restore(position, f"positions[{index}]" if len(games) > 1 else None)
                restored["streams"] = games["streams"][index]
                as_bytes(games)[index] = as_bytes(restored)[0]
        return games

    def restore(self, position: Any, label: str | None = None) -> Array:
        games = self.blank(1)
        try:
            if not isinstance(position, Mapping):
                raise ValueError(f"it must be a mapping of fields, not {checks.shown(position)}")
            fields = dict(position)
            if (name := fields.pop("game", self.game.name)) != self.game.name:
                raise ValueError(f"game is {checks.shown(name)}, but this is {self.game.name!r}")
            checks.format_version(fields.pop("format", 0), "it", POSITION_FORMAT)
            if fields.get("phase") == "over":
                raise ValueError("phase is 'over', so there is nothing left to play")
            self.game.position.restore(games[0], fields)
        except ValueError as error:
            raise ValueError(f"{label or 'position'}: {error}") from None
        self.game.kernels.settle(games)
        return games

    def snapshot(self, g: Record) -> dict[str, Any]:
        return {"game": self.game.name, "format": POSITION_FORMAT, **self.game.position.snapshot(g)}

    def why_illegal(self, g: Record, action: int) -> str:
        legal = np.flatnonzero(g.legal).tolist() or [self.game.wait]
        phase = self.game.state.PHASES[g.phase]
        return f"action {action} is illegal in phase {phase!r}; the legal actions are {legal}"

    def look(self, games: Array, chosen: Array, seats: Array) -> tuple[Array, Array]:
        """The observation and mask of one seat in each chosen game."""
        observations = np.empty((len(chosen), self.game.observation.size), np.float32)
        masks = np.empty((len(chosen), self.game.num_actions), np.int8)
        self.game.kernels.look(games, chosen, seats, observations, masks)
        return observations, masks

    def look_all(self, games: Array) -> tuple[Array, Array]:
        """Observations and masks by game and seat."""
        shape = (len(games), self.num_players)
        chosen, seats = np.indices(shape).reshape(2, -1)
        observations, masks = self.look(games, chosen, seats)
        return (
            observations.reshape(*shape, observations.shape[-1]),
            masks.reshape(*shape, masks.shape[-1]),
        )

    def look_behind(self, games: Array) -> Array:
        """Seat 0's observation followed by what is hidden, for each game."""
        size = self.game.observation.size + self.game.views.SECRETS.size
        states = np.empty((len(games), size), np.float32)
        self.game.kernels.look_behind(games, states)
        return states


def check_observations(game: Game, observations: Any) -> Array:
    """One observation or a batch as contiguous float32, safe for compiled code."""
    if isinstance(observations, Mapping) and "observation" in observations:
        observations = observations["observation"]
    layout = game.observation
    try:
        rows = np.require(observations, np.float32, ["C", "A", "W"])
    except (TypeError, ValueError):
        raise ValueError(f"observation must be numbers, not {checks.shown(observations)}") from None
    if rows.ndim not in (1, 2) or rows.shape[-1] != layout.size:
        raise ValueError(
            f"an observation of {game.env_name} has {layout.size} numbers, not shape {rows.shape}"
        )
    if not ((rows >= layout.low) & (rows <= layout.high)).all():
        raise ValueError(f"the observation is outside the space of {game.env_name}; was it scaled?")
    return rows


def imagined(setup: Setup, observation: Any, seed: int | None, seat: int) -> Array:
    """An array of one state that looks like the observation from `seat`."""
    row = check_observations(setup.game, observation)
    if row.ndim != 1:
        raise ValueError(f"give one observation, not a batch of {len(row)}")
    players = int(row[setup.game.observation.slices["seated"]].sum())
    seat = checks.integer(seat, "seat", 0, max(players - 1, 0))
    games = setup.blank(1)
    games["streams"][:, CHANCE] = seeds.one_stream(seed)
    if not setup.game.kernels.sample(games, row, seat):
        raise ValueError(f"the observation shows no game of {setup.game.name} that is in play")
    return games


def sample_position(
    game: str, observation: Any, seed: int | None = None, seat: int = 0, **options: Any
) -> dict[str, Any]:
    """A position drawn from those that the observer cannot tell apart.

    Observations do not say where the observer sits, so it is put in `seat`. Options are accepted
    so that a constructor's keywords can be passed on; the result does not depend on them.
    """
    setup = Setup(game, options, keywords=("seed", "seat"))
    return setup.snapshot(imagined(setup, observation, seed, seat)[0])
