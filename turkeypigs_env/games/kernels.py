"""The compiled entry points through which every interface plays a game.

`games` is an array of state records. Callers check every index and action first: compiled code
reads past an array without complaint.
"""

from turkeypigs_env.games.chance import CHANCE, REPLACEMENTS, draw, open_streams, pick_legal
from turkeypigs_env.games.dealer import Dealer
from turkeypigs_env.games.protocols import ObservationModule, RulesModule, StateModule
from turkeypigs_env.games.record import (
    PLAYING,
    busy_offsets,
    clear_outcome,
    collect_reward,
    collect_rewards,
    earned,
)
from turkeypigs_env.support.compiled import (
    Array,
    Owner,
    Record,
    atomic_kernel,
    fill,
    inline,
    jit,
    kernel,
    prefetcher,
)

ALL_LEGAL = ALL_DETERMINIZED = ILLEGAL = -1
ENDED = -2
LOOK_AHEAD = 2  # In a big batch, a game has left the cache by its next move.


@inline
def legal_or_random(g: Record, action: int) -> int:
    return action if g.legal[action] else pick_legal(g.legal, draw(g, REPLACEMENTS))


class Kernels:
    def __init__(
        self,
        own: Owner,
        state: StateModule,
        rules: RulesModule,
        observer: ObservationModule,
        dealer: Dealer,
    ) -> None:
        set_up, apply_action, refresh = rules.set_up, rules.apply_action, rules.refresh
        shuffle_hidden, resolve_chance = dealer.shuffle_hidden, dealer.resolve_chance
        mark_legal, is_deciding = rules.mark_legal, rules.is_deciding
        write_observation, expose_secrets = observer.observe, observer.expose_secrets
        determinize, observation_size = observer.determinize, observer.OBSERVATION.size
        wait, prefetch = state.NUM_ACTIONS - 1, prefetcher(busy_offsets(state.STATE))

        @jit
        @own
        def make_ready(g: Record) -> None:
            mark_legal(g)
            for seat in range(g.num_players):
                g.paid[seat] = earned(g, seat)

        @jit
        @own
        def new_episode(g: Record) -> None:
            open_streams(g)
            clear_outcome(g)
            set_up(g)
            shuffle_hidden(g)
            resolve_chance(g)
            make_ready(g)

        @inline
        @own
        def play(g: Record, action: int) -> None:
            apply_action(g, action)  # As `advance`, less a layer that would slow compiling.
            resolve_chance(g)
            mark_legal(g)
            g.decisions += 1

        @inline
        @own
        def write_mask(g: Record, seat: int, mask: Array) -> None:
            if is_deciding(g, seat):
                for action in range(wait + 1):
                    mask[action] = g.legal[action]
            else:
                fill(mask, 0)
                mask[wait] = 1

        @inline
        @own
        def observe_seat(g: Record, seat: int, observation: Array, mask: Array) -> None:
            write_observation(g, seat, observation)
            write_mask(g, seat, mask)

        @kernel
        @own
        def deal(games: Array, indices: Array) -> None:
            for index in indices:
                new_episode(games[index])

        @kernel
        @own
        def prepare(games: Array) -> None:
            """Make games playable after their positions were set from outside."""
            for index in range(len(games)):
                refresh(games[index])
                make_ready(games[index])

        @atomic_kernel
        @own
        def observe_one(games: Array, seat: int, observation: Array, mask: Array) -> None:
            observe_seat(games[0], seat, observation, mask)

        @atomic_kernel
        @own
        def move_one(games: Array, action: int, rewards: Array) -> int:
            """Return the next seat to act, ENDED, or ILLEGAL with nothing changed."""
            g = games[0]
            if not g.legal[action]:
                return ILLEGAL
            play(g, action)
            collect_rewards(g, rewards)
            return int(g.to_act) if g.ending == PLAYING else ENDED

        @kernel
        @own
        def observe(games: Array, indices: Array, seats: Array, rows: Array, masks: Array) -> None:
            for row in range(len(indices)):
                prefetch(games[indices[min(row + LOOK_AHEAD, len(indices) - 1)]])
                observe_seat(games[indices[row]], seats[row], rows[row], masks[row])

        @atomic_kernel
        @own
        def global_state(games: Array, rows: Array) -> None:
            for index in range(len(games)):
                write_observation(games[index], 0, rows[index, :observation_size])
                expose_secrets(games[index], rows[index, observation_size:])

        @kernel
        @own
        def first_illegal(games: Array, indices: Array, actions: Array, masked: bool) -> int:
            """The first action outside the space or, if `masked`, outside its game's mask."""
            for row in range(len(indices)):
                g, action = games[indices[row]], actions[row]
                if not 0 <= action <= wait:
                    return row
                if masked and not (g.legal[action] if g.ending == PLAYING else action == wait):
                    return row
            return ALL_LEGAL

        @kernel
        @own
        def move(games: Array, indices: Array, actions: Array, replaced: Array, log: Array) -> None:
            for row in range(len(indices)):
                g, action = games[indices[row]], wait
                if g.ending == PLAYING:
                    action = legal_or_random(g, actions[row])
                    if indices[row] < len(log):
                        log[indices[row], g.decisions] = action
                    play(g, action)
                replaced[row] = action != actions[row]

        @kernel
        @own
        def step(
            first: int,
            last: int,
            games: Array,
            actions: Array,
            finished: Array,
            rows: Array,
            masks: Array,
            seats: Array,
            rewards: Array,
            endings: Array,
            replaced: Array,
        ) -> None:
            """One step of a GameBatch. A game that ends is copied to `finished` and dealt anew."""
            for index in range(first, last):
                prefetch(games[min(index + LOOK_AHEAD, last - 1)])
                g = games[index]
                action = legal_or_random(g, actions[index])
                replaced[index] = action != actions[index]
                play(g, action)
                collect_rewards(g, rewards[index])
                endings[index] = g.ending
                if g.ending != PLAYING:
                    finished[index] = g
                    new_episode(g)
                seats[index] = g.to_act
                if len(rows):  # The other modes are observed afterwards.
                    observe_seat(g, g.to_act, rows[index], masks[index])

        @kernel
        @own
        def collect(games: Array, indices: Array, seats: Array, rewards: Array) -> None:
            for row in range(len(indices)):
                rewards[row] = collect_reward(games[indices[row]], seats[row])

        @kernel
        @own
        def determinize_one(games: Array, observation: Array, seat: int) -> bool:
            return determinize(games[0], observation, seat)

        @kernel
        @own
        def determinize_each(games: Array, rows: Array, masks: Array, draws: Array) -> int:
            """Return the first row that shows no decision that fits its mask, if any does."""
            for row in range(len(games)):
                g = games[row]
                g.streams[CHANCE] = draws[row]
                if not determinize(g, rows[row], 0) or g.to_act != 0:
                    return row
                mark_legal(g)
                allowed = 0
                for action in range(wait):  # A caller may forbid more than the rules do.
                    g.legal[action] &= masks[row, action]
                    allowed += int(g.legal[action])
                if allowed == 0:
                    return row
            return ALL_DETERMINIZED

        self.play, self.write_mask = play, write_mask  # For other kernels; the rest are for Python.
        self.deal, self.prepare, self.step, self.collect = deal, prepare, step, collect
        self.observe_one, self.observe, self.global_state = observe_one, observe, global_state
        self.move_one, self.move, self.first_illegal = move_one, move, first_illegal
        self.determinize_one, self.determinize_each = determinize_one, determinize_each
