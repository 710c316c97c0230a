"""OpenSpiel's bots and policies in our arena, as bots with memory."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import policy as spiel_policy

from turkeypigs_env.bots.batches import BadAnswerError, takes
from turkeypigs_env.games.events import Event
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.observations import determinize
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array, Record
from turkeypigs_env.openspiel_games.adapters import ADAPTERS
from turkeypigs_env.openspiel_games.game import OpenSpielGame
from turkeypigs_env.support import checks, user_code

_PLAYERS = (pyspiel.Bot, pyspiel.Policy, spiel_policy.Policy)
_NEEDS_A_SEAT = "an OpenSpiel bot in C++, or one that is made for one seat, needs from_openspiel"


class from_openspiel:
    """Make a spec that has a new OpenSpiel bot for each seat of each game.

    A policy needs no such wrapping, and nor does a bot in Python that can play any seat and keeps
    nothing between its moves: each is a spec as it is.

    Args:
        make_bot: Called as `make_bot(game, seat, seed)`, it returns a `pyspiel.Bot`, or a policy
            to sample from. A bot is told of the others' steps once they are public.

    Examples:
        >>> @openspiel.from_openspiel
        ... def uniform(game, seat, seed):
        ...     return pyspiel.make_uniform_random_bot(seat, seed)
        >>> evaluate("happy_turkey_day", uniform, "random", games=8).games
        8
    """

    def __init__(self, make_bot: Callable[[Any, int, int], Any]) -> None:
        if not takes(make_bot, 3):
            raise ValueError(
                f"make_bot must be a function of (game, seat, seed), not {checks.shown(make_bot)}"
            )
        self.__wrapped__ = make_bot
        self.__name__ = user_code.name_of(make_bot)


class Entrant:
    """Plays an OpenSpiel bot, on a state rebuilt from only what its seat sees, so nothing leaks."""

    SPECS = (from_openspiel, *_PLAYERS)
    _is_misled = False  # Whether the bot's state has made-up values for others' secret choices.

    def __init__(self, game: Game, spec: Any) -> None:
        self._game, self._spec = game, spec
        self._events: list[Event] = []
        self._state: Any = None  # The game so far, up to the last public event.

    @classmethod
    def factory(cls, game: Game, spec: Any) -> Callable[[], "Entrant"]:
        # A C++ bot does not reveal which seat it was made for, and crashes Python in any other.
        if isinstance(spec, pyspiel.Bot) and type(spec).__module__ == pyspiel.Bot.__module__:
            raise ValueError(_NEEDS_A_SEAT)
        return functools.partial(cls, game, spec)

    def start(self, seat: int, num_players: int, options: dict[str, Any], seed: int) -> None:
        self._setup = Setup(self._game, {"num_players": num_players, **options})
        self._seat, self._random = seat, np.random.default_rng(seed)

    def observe(self, events: list[Event]) -> None:
        self._events += events

    def act(self, observation: Array, _mask: Array) -> int:
        now = determinize(self._setup, observation, self._seed(), self._seat)[0]
        if self._state is None:
            self._join(observation, now)
        self._catch_up(self._state, now, self._inform)
        state = self._state.clone()
        while state.current_player() != self._seat:  # Make up the earlier seats' secret choices.
            state.apply_action(self._random.choice(state.legal_actions()))
        if not isinstance(self._player, pyspiel.Bot):
            by_action = self._player.action_probabilities(state)
            probs = np.array(list(by_action.values()), np.float64)
            return int(self._random.choice(list(by_action), p=probs / probs.sum()))
        has_stand_ins = state.move_number() > self._state.move_number()
        if self._is_misled or (has_stand_ins and self._keeps_a_state()):
            self._player.restart_at(state)
            self._is_misled = has_stand_ins
        if (action := int(self._player.step(state))) == pyspiel.INVALID_ACTION:
            raise BadAnswerError(f"no action came; {_NEEDS_A_SEAT}")
        return action

    def _keeps_a_state(self) -> bool:
        """Whether the bot tracks the game itself, as shown by its implementing `restart_at`."""
        if self._player is self._spec:
            return False
        if type(self._player).__module__ != pyspiel.Bot.__module__:
            return type(self._player).restart_at is not pyspiel.Bot.restart_at
        with contextlib.suppress(pyspiel.SpielError):  # A C++ bot without it raises.
            self._player.restart_at(self._state)
            return True
        return False

    def _seed(self) -> int:
        return int(self._random.integers(2**31))

    def _join(self, observation: Array, now: Record) -> None:
        """Create the bot. Start at the deal if the events lead from it to here, else at `now`."""
        game, position = OpenSpielGame(self._setup, None), None
        if not self._leads_to(game.new_initial_state(), observation, now):
            position, _ = ADAPTERS[self._game].split_secrets(self._setup.snapshot(now))
            game, self._events = OpenSpielGame(self._setup, position), []
        self._player = self._spec
        if isinstance(self._spec, from_openspiel):
            self._player = self._spec.__wrapped__(game, self._seat, self._seed())
        if not isinstance(self._player, _PLAYERS):
            raise BadAnswerError(
                f"{checks.shown(self._player)} is neither a pyspiel.Bot nor a policy"
            )
        # OpenSpiel's policies keep their game as `game`, and its search bots as `_game`.
        made_for = getattr(self._player, "game", None) or getattr(self._player, "_game", None)
        if isinstance(made_for, OpenSpielGame):
            mode = made_for.setup.encoder.mode
            game = OpenSpielGame(
                Setup(self._game, self._setup.keywords, observation=mode), position
            )
        self._state = game.new_initial_state()

    def _leads_to(self, state: Any, observation: Array, now: Record) -> bool:
        with contextlib.suppress(LookupError, ValueError):
            self._catch_up(state, now, lambda _state, _step: None)
            return bool(np.array_equal(state.observation_tensor(self._seat), observation))
        return False

    def _catch_up(self, state: Any, now: Record, tell: Callable[[Any, int], None]) -> None:
        while (ahead := self._events[state.node.g.event_count :]) or state.is_chance_node():
            step = ADAPTERS[self._game].next_step(state.node.g, ahead, now)
            tell(state, step)
            state.apply_action(step)

    def _inform(self, state: Any, step: int) -> None:
        is_own_bot = self._player is not self._spec and isinstance(self._player, pyspiel.Bot)
        if is_own_bot and state.current_player() != self._seat:
            if self._is_misled:
                self._player.restart_at(state)
            self._player.inform_action(state, state.current_player(), step)
