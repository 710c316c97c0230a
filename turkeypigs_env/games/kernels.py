"""The compiled entry points through which every interface plays a game.

`games` is an array of state records. Callers check every index and action first: compiled code
reads past an array without complaint.
"""

import numpy as np

from turkeypigs_env.games import chance, record
from turkeypigs_env.games.chance import CHANCE, REPLACEMENTS, draw, draw_at, pick_legal
from turkeypigs_env.games.protocols import GameModules
from turkeypigs_env.games.record import NO_CHANCE, PLAYING, earned
from turkeypigs_env.jit import Array, Record, atomic_kernel, inline, jit, kernel, workspace
from turkeypigs_env.jit.intrinsics import count_flags, prefetcher

ALL_LEGAL = ALL_DETERMINIZED = ILLEGAL = -1
ENDED = -2
NO_LOG = np.zeros((0, 0), np.int8)  # For kernels that can log the actions of the first games.
_MASKS_AHEAD = 16  # Reading a mask is quick, so masks are prefetched this many games ahead.
CHANCE_NODE, TERMINAL, IMPOSSIBLE = -1, -2, -3  # These are returned in place of a seat to act.


class Dealer:
    """Compiled steps that take a game from one decision to the next, resolving chance on the way.

    The rules pause at each chance event, and the dealer draws its outcome from the record's stream.
    """

    def __init__(self, game: GameModules) -> None:
        namespace, rules, draws = game.namespace, game.rules, game.draws
        new_work = workspace(("probs", np.float64, (game.state.NUM_OUTCOMES,)))

        @jit
        @namespace
        def draw_by_probability(g: Record) -> int:
            work = new_work()
            rules.outcome_probabilities(g, work.probs)
            return chance.pick_weighted(work.probs, draw(g, CHANCE))

        draw_outcome = draws.draw_outcome if draws else draw_by_probability

        @jit
        @namespace
        def resolve_chance(g: Record) -> None:
            while g.chance_event != NO_CHANCE:
                rules.apply_outcome(g, draw_outcome(g))

        @inline
        @namespace
        def advance(g: Record, action: int) -> None:
            rules.apply_action(g, action)
            resolve_chance(g)

        self.advance, self.resolve_chance, self.draw_outcome = advance, resolve_chance, draw_outcome


@inline
def _shuffle_nothing(g: Record) -> None:
    pass


@inline
def legal_or_random(g: Record, action: int) -> int:
    return action if g.legal[action] else pick_legal(g.legal, draw(g, REPLACEMENTS))


class Kernels:
    def __init__(self, game: GameModules, dealer: Dealer) -> None:
        namespace, rules, observer = game.namespace, game.rules, game.observer
        wait, observation_size = game.wait, game.observation.size
        resolve_chance = dealer.resolve_chance
        shuffle_hidden = game.draws.shuffle_hidden if game.draws else _shuffle_nothing
        reshuffle_hidden = game.draws.reshuffle_hidden if game.draws else _shuffle_nothing
        prefetch_mask = prefetcher(record.mask_offsets(game.state.STATE), to_write=False)

        @jit
        @namespace
        def make_ready(g: Record) -> None:
            rules.mark_legal(g)
            for seat in range(g.num_players):
                g.paid[seat] = earned(g, seat)

        @jit
        @namespace
        def new_episode(g: Record) -> None:
            chance.open_streams(g)
            record.reset_episode(g)
            rules.set_up(g)
            shuffle_hidden(g)
            resolve_chance(g)
            make_ready(g)

        @inline
        @namespace
        def play(g: Record, action: int) -> None:
            rules.apply_action(g, action)  # Calling `advance` instead would make compiling slower.
            resolve_chance(g)
            rules.mark_legal(g)
            g.decisions += 1

        @kernel
        @namespace
        def deal(games: Array, indices: Array) -> None:
            for index in indices:
                new_episode(games[index])

        @kernel
        @namespace
        def prepare(games: Array) -> None:
            """Make games playable after their positions were set from outside."""
            for index in range(len(games)):
                rules.refresh(games[index])
                make_ready(games[index])

        @atomic_kernel
        @namespace
        def move_one(games: Array, action: int, rewards: Array) -> int:
            """Return the next seat to act, ENDED, or ILLEGAL with nothing changed."""
            g = games[0]
            if not g.legal[action]:
                return ILLEGAL
            play(g, action)
            record.collect_rewards(g, rewards)
            return int(g.to_act) if g.ending == PLAYING else ENDED

        @atomic_kernel
        @namespace
        def global_state(games: Array, rows: Array) -> None:
            for index in range(len(games)):
                observer.observe(games[index], 0, rows[index, :observation_size])
                observer.expose_secrets(games[index], rows[index, observation_size:])

        @kernel
        @namespace
        def first_illegal(games: Array, indices: Array, actions: Array, masked: bool) -> int:
            """Return the first row whose action is out of range or, if `masked`, illegal."""
            for row in range(len(indices)):
                prefetch_mask(games[indices[min(row + _MASKS_AHEAD, len(indices) - 1)]])
                g, action = games[indices[row]], actions[row]
                if not 0 <= action <= wait:
                    return row
                if masked and not (g.legal[action] if g.ending == PLAYING else action == wait):
                    return row
            return ALL_LEGAL

        @inline
        @namespace
        def move_in(games: Array, index: int, action: int, log: Array) -> bool:
            """Return whether the action was illegal, and so was replaced."""
            g, played = games[index], wait
            if g.ending == PLAYING:
                played = legal_or_random(g, action)
                if index < len(log):
                    log[index, g.decisions] = played
                play(g, played)
            return bool(played != action)

        @kernel
        @namespace
        def move(games: Array, indices: Array, actions: Array, replaced: Array, log: Array) -> None:
            for row in range(len(indices)):
                replaced[row] = move_in(games, indices[row], actions[row], log)

        @kernel
        @namespace
        def pick_random(games: Array, stream: Array, actions: Array) -> None:
            """Pick a legal action for each game, and advance the random stream `stream[0]`."""
            stream[0] = draw_at(stream[0], 1)
            for index in range(len(games)):
                prefetch_mask(games[min(index + _MASKS_AHEAD, len(games) - 1)])
                g, bits = games[index], draw_at(stream[0], index + 2)
                actions[index] = pick_legal(g.legal, bits) if g.ending == PLAYING else wait

        @kernel
        @namespace
        def collect(games: Array, indices: Array, seats: Array, rewards: Array) -> None:
            for row in range(len(indices)):
                rewards[row] = record.collect_reward(games[indices[row]], seats[row])

        @kernel
        @namespace
        def determinize_one(games: Array, observation: Array, seat: int) -> bool:
            return observer.determinize(games[0], observation, seat)

        @kernel
        @namespace
        def determinize_each(games: Array, rows: Array, masks: Array, draws: Array) -> int:
            """Determinize each row. Return the first where seat 0 has no move in its mask."""
            for row in range(len(games)):
                g = games[row]
                g.streams[CHANCE] = draws[row]
                if not observer.determinize(g, rows[row], 0) or g.to_act != 0:
                    return row
                rules.mark_legal(g)
                allowed = 0
                for action in range(wait):  # A caller may forbid more than the rules do.
                    g.legal[action] &= masks[row, action]
                    allowed += int(g.legal[action])
                if allowed == 0:
                    return row
            return ALL_DETERMINIZED

        @kernel
        @namespace
        def observe_again(games: Array, rows: Array, again: Array) -> None:
            """Determinize each row and observe the result into `again`. Skip invalid rows."""
            for row in range(len(rows)):
                if observer.determinize(games[0], rows[row], 0):
                    rules.mark_legal(games[0])
                    observer.observe(games[0], 0, again[row])

        @kernel
        @namespace
        def sample_states(games: Array, rows: Array, is_valid: Array) -> None:
            """Fill `games` with equally many samples per row, and flag those that can be played."""
            for index in range(len(games)):
                g, row = games[index], index * len(rows) // len(games)
                chance.open_streams(g)
                if observer.determinize(g, rows[row], 0):
                    make_ready(g)
                    is_valid[index] = count_flags(g.legal) > 0

        @kernel
        @namespace
        def redraw_chance(games: Array) -> None:
            """Reseed each game from its EPISODES stream, and reshuffle its hidden pieces."""
            for index in range(len(games)):
                chance.open_streams(games[index])
                if games[index].ending == PLAYING:
                    reshuffle_hidden(games[index])

        # Only kernels should call these three.
        self.play, self.new_episode, self.move_in = play, new_episode, move_in
        self.deal, self.prepare, self.collect = deal, prepare, collect
        self.move_one, self.move, self.first_illegal = move_one, move, first_illegal
        self.global_state, self.pick_random = global_state, pick_random
        self.determinize_one, self.determinize_each = determinize_one, determinize_each
        self.sample_states, self.redraw_chance = sample_states, redraw_chance
        self.observe_again = observe_again


@inline
def next_to_act(g: Record) -> int:
    if g.ending != PLAYING:
        return TERMINAL
    return int(g.to_act) if g.chance_event == NO_CHANCE else CHANCE_NODE


class Stepper:
    """Steps for a caller that picks the outcomes of chance itself, as OpenSpiel does.

    All kernels but `add_returns` take an array of one record.
    """

    def __init__(self, game: GameModules) -> None:
        namespace, rules = game.namespace, game.rules
        num_actions, num_outcomes = game.num_actions, game.state.NUM_OUTCOMES
        new_work = workspace(("probs", np.float64, (num_outcomes,)))

        @atomic_kernel
        @namespace
        def begin_undealt(games: Array) -> None:
            record.reset_episode(games[0])
            rules.set_up(games[0])

        @atomic_kernel
        @namespace
        def list_probabilities(games: Array, probs: Array) -> None:
            rules.outcome_probabilities(games[0], probs)

        @atomic_kernel
        @namespace
        def step_once(games: Array, step: int) -> int:
            """Play an action or an outcome. Return `next_to_act`, or IMPOSSIBLE."""
            g, probs = games[0], new_work().probs[:]
            if g.chance_event != NO_CHANCE:
                rules.outcome_probabilities(g, probs)
                if not (0 <= step < num_outcomes and probs[step] > 0):
                    return IMPOSSIBLE
                rules.apply_outcome(g, step)
            elif 0 <= step < num_actions and g.legal[step]:
                rules.apply_action(g, step)
            else:
                return IMPOSSIBLE
            if g.chance_event == NO_CHANCE:
                rules.mark_legal(g)
            return next_to_act(g)

        @atomic_kernel
        @namespace
        def add_returns(games: Array, returns: Array) -> None:
            for index in range(len(games)):
                for seat in range(len(returns)):
                    returns[seat] += earned(games[index], seat)

        self.begin_undealt, self.step_once = begin_undealt, step_once
        self.list_probabilities, self.add_returns = list_probabilities, add_returns
