"""`Setup`, which checks options and creates state records, and the loader of rules files."""

import copy
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from turkeypigs_env.games import get_game, seeds
from turkeypigs_env.games.chance import EPISODES
from turkeypigs_env.games.encoder import FLAT, Encoder, FunctionEncoder, get_encoder
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.kernels import NO_LOG
from turkeypigs_env.games.observation_function import ModeOrFunction, ObservationFunction
from turkeypigs_env.games.positions import POSITION_FORMAT, Position
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.jit import Array, Record
from turkeypigs_env.support import checks, files

DEFAULT_PLAYERS = 4
REWARDS = ("win", "score")
RULES_FORMAT = 0
_SAMPLE_GAMES, _SAMPLES_EACH, _MOVES_BETWEEN_SAMPLES = 4, 16, 17


def as_bytes(games: Array) -> Array:
    """View records as rows of bytes, which NumPy copies far faster than field by field."""
    return np.ndarray((len(games), games.dtype.itemsize), np.uint8, games)


class Setup:
    def __init__(
        self,
        game: str | Game,
        options: Mapping[str, Any],
        reward: str = "win",
        keywords: Iterable[str] = (),
        observation: ModeOrFunction = FLAT,
    ) -> None:
        """`options` may hold num_players. Errors list `keywords` as the caller's other keywords."""
        self.game = get_game(game) if not isinstance(game, Game) else game
        defaults = self.game.options.DEFAULTS
        checks.mapping(
            options, self.game.name, dict.fromkeys(["num_players", *defaults, *keywords])
        )
        counts = self.game.player_counts
        players = options.get("num_players", DEFAULT_PLAYERS)
        self.num_players = checks.integer(players, "num_players", counts[0], counts[-1])
        self.options = self.game.options.check_options({**defaults, **options})
        self.reward = checks.one_of(reward, "reward", REWARDS)
        self._template = np.zeros(1, self.game.state.STATE)
        g = self._template[0]
        g.num_players, g.rewards_score = self.num_players, self.reward == "score"
        self.game.options.store_options(g, self.options)
        self.max_decisions = self.game.rules.max_decisions(g)
        self.encoder = self._encoder_for(observation)

    def _encoder_for(self, observation: ModeOrFunction) -> Encoder:
        if not callable(observation):
            return get_encoder(self.game, observation)
        flat = get_encoder(self.game, FLAT)
        if not isinstance(observation, ObservationFunction):
            counts = dict.fromkeys([self.num_players, *self.game.player_counts])
            setups = (Setup(self.game, self.keywords | {"num_players": n}) for n in counts)
            samples = [setup._sample_observations() for setup in setups]
            observation = ObservationFunction(observation, self.game.env_name, samples)
        return FunctionEncoder(flat, observation)

    def _sample_observations(self) -> Array:
        """Return acting and waiting seats' observations from all stages of a few random games."""
        games, kernels = self.deal(seeds.derive("samples", 0, _SAMPLE_GAMES)), self.game.kernels
        every, seen = np.arange(len(games)), []
        for move in range(_SAMPLES_EACH * _MOVES_BETWEEN_SAMPLES):
            if move % _MOVES_BETWEEN_SAMPLES == 0:
                seats = (games["to_act"] - every % 2) % self.num_players
                seen.append(self.encoder.observe(games, every, seats)[0])
            self.move_at_random(games, every)
            kernels.deal(games, np.flatnonzero(games["ending"] != PLAYING))
        return np.concatenate(seen)

    @classmethod
    def for_call(
        cls,
        function: Callable[..., Any],
        game: str,
        num_players: int,
        options: Mapping[str, Any],
        reward: str = "win",
        observation: ModeOrFunction = FLAT,
    ) -> "Setup":
        """Build from a public function's arguments, rejecting misspelt keywords in `options`."""
        keywords = checks.keywords_of(function)
        return cls(game, {"num_players": num_players, **options}, reward, keywords, observation)

    def __reduce__(self) -> tuple[Any, ...]:
        return Setup, (self.game, self.keywords, self.reward, (), self._observation)

    @property
    def _observation(self) -> ModeOrFunction:
        return self.encoder.function or self.encoder.mode

    def with_players(self, count: int) -> "Setup":
        if count == self.num_players:
            return self
        keywords = self.keywords | {"num_players": count}
        return Setup(self.game, keywords, self.reward, (), self._observation)

    @property
    def changed_keywords(self) -> dict[str, Any]:
        """Those `keywords`, and those parts of them, that differ from the defaults."""

        def changed(now: Mapping[str, Any], default: Mapping[str, Any]) -> dict[str, Any]:
            return {
                key: changed(value, default[key]) if isinstance(value, dict) else value
                for key, value in now.items()
                if value != default[key]
            }

        return changed(self.keywords, Setup(self.game, {}).keywords)

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords that recreate this game in any constructor."""
        return {"num_players": self.num_players, **self.options}

    def blank(self, count: int) -> Array:
        """Return `count` records that hold the options, but have not been dealt."""
        return self.from_bytes(as_bytes(self._template).repeat(count, axis=0))

    def from_bytes(self, rows: Array) -> Array:
        return np.ndarray(len(rows), self.game.state.STATE, rows)  # Ten times as fast as `view`.

    def copy(self, games: Array) -> Array:
        return self.from_bytes(as_bytes(games).copy())

    def stack(self, states: Iterable[Array]) -> Array:
        """Collect one-record arrays, copying each at once because the iterator may reuse it."""
        raw = bytearray().join(games.tobytes() for games in states)
        return np.frombuffer(raw, self.game.state.STATE)

    def adopt(self, games: Array) -> Array:
        """Convert pickled records of an earlier dtype to the current one. New fields are 0."""
        adopted = self.blank(len(games))
        for field in games.dtype.names or ():
            adopted[field] = games[field]
        return adopted

    def deal(self, streams: Array, positions: list[Any] | None = None) -> Array:
        """Deal a game for each EPISODES stream, or restore its position where one is given."""
        games = self.blank(len(streams))
        games["streams"][:, EPISODES] = streams
        self.game.kernels.deal(games, np.arange(len(games)))
        self.restore_into(games, positions)
        return games

    def move_at_random(self, games: Array, indices: Array) -> None:
        waits = np.full(len(indices), self.game.wait)  # They are illegal, and so are replaced.
        self.game.kernels.move(games, indices, waits, np.empty(len(indices), bool), NO_LOG)

    def restore_into(
        self, games: Array, positions: list[Any] | None, counts: Collection[int] = ()
    ) -> None:
        """Give each game its position, if it has one. The game keeps its random streams."""
        for index, position in enumerate(positions or []):
            if position is not None:
                label = f"positions[{index}]" if len(games) > 1 else None
                restored = self.for_position(position, counts).restore(position, label)
                restored["streams"] = games["streams"][index]
                as_bytes(games)[index] = as_bytes(restored)[0]

    def for_position(self, position: Any, counts: Collection[int]) -> "Setup":
        """Return the setup with the position's player count, if that is one of `counts`."""
        seats = position.get(self.game.position.BY_SEAT) if isinstance(position, Mapping) else None
        is_allowed = isinstance(seats, list | tuple) and len(seats) in counts
        return self.with_players(len(seats or ())) if is_allowed else self

    def restore(self, position: Any, label: str | None = None) -> Array:
        games = self.blank(1)
        try:
            fields = Position.of(position)
            if (name := fields.pop("game", self.game.name)) != self.game.name:
                raise ValueError(f"game is {checks.shown(name)}, but this is {self.game.name!r}")
            checks.format_version(fields.pop("format", 0), "it", POSITION_FORMAT)
            if fields.get("phase") == "over":
                raise ValueError("phase is 'over', so there is nothing left to play")
            self.game.position.restore(games[0], fields)
        except ValueError as error:
            raise ValueError(f"{label or 'position'}: {error}") from None
        self.game.kernels.prepare(games)
        return games

    def snapshot(self, g: Record) -> Position:
        fields = self.game.position.snapshot(g)
        position = Position(game=self.game.name, format=POSITION_FORMAT, **fields)
        position.options = copy.deepcopy(self.options)  # The caller may edit them.
        return position

    def why_illegal(self, g: Record, action: int) -> str:
        legal = np.flatnonzero(g.legal).tolist() or [self.game.wait]
        phase = self.game.state.PHASES[g.phase]
        return f"action {action} is illegal in phase {phase!r}; the legal actions are {legal}"


def load_rules(path: files.PathLike, game: str) -> dict[str, Any]:
    """Read and check a rules file.

    Args:
        path: A TOML file of at most 1 MB.
        game: The name of the game that it must be for.

    Returns:
        Its options, as keywords for any constructor.

    Examples:
        >>> _ = Path("rules.toml").write_text("bonus_cards = true")
        >>> load_rules("rules.toml", "three_little_pigs")
        {'bonus_cards': True}
    """
    name, options = get_game(game).name, files.read_toml(path)
    try:
        checks.format_version(options.pop("format", 0), "it", RULES_FORMAT)
        if (made_for := get_game(options.pop("game", name)).name) != name:
            raise ValueError(f"it is for the game {made_for!r}, not {name!r}")
        Setup(name, options, keywords=("game", "format"))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return options


def setup_for_position(game: str, position: Position, options: dict[str, Any]) -> Setup:
    """Return a setup with the position's player count and rules, unless the options give others."""
    is_this_game = position.get("game", game) == game  # If not, `restore` will say so.
    own = Setup(game, position.options if is_this_game and position.options else {})
    return Setup(game, own.for_position(position, own.game.player_counts).keywords | options)
