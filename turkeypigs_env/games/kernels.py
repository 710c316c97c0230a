"""The compiled entry points through which every interface plays a game.

`games` is an array of state records. Callers check every index and action first: compiled code
reads past an array without complaint.
"""

from turkeypigs_env.games.chance import REPLACEMENTS, draw, open_streams, pick_legal
from turkeypigs_env.games.compiled import (
    Array,
    Record,
    fill,
    inline,
    jit,
    kernel,
    owned_by,
    prefetcher,
)
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import (
    PLAYING,
    busy_offsets,
    clear_outcome,
    collect_reward,
    collect_rewards,
    earned,
)

ALL_LEGAL = ILLEGAL = -1
ENDED = -2
LOOK_AHEAD = 2  # In a big batch, a game has left the cache by its next move.


@inline
def legal_or_random(g: Record, action: int) -> int:
    return action if g.legal[action] else pick_legal(g.legal, draw(g, REPLACEMENTS))


class Kernels:
    def __init__(self, game: Game) -> None:
        own = owned_by(game.name)
        start, apply, refresh = game.rules.start, game.rules.apply, game.rules.refresh
        mark_legal, is_deciding = game.rules.mark_legal, game.rules.is_deciding
        observe, expose_secrets = game.views.observe, game.views.expose_secrets
        imagine, wait, observation_size = game.views.imagine, game.wait, game.observation.size
        prefetch = prefetcher(busy_offsets(game.state.STATE))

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
            start(g)
            make_ready(g)

        @inline
        @own
        def play(g: Record, action: int) -> None:
            apply(g, action)
            mark_legal(g)
            g.decisions += 1

        @inline
        @own
        def show(g: Record, seat: int, observation: Array, mask: Array) -> None:
            observe(g, seat, observation)
            if is_deciding(g, seat):
                for action in range(wait + 1):
                    mask[action] = g.legal[action]
            else:
                fill(mask, 0)
                mask[wait] = 1

        @kernel
        @own
        def deal(games: Array, chosen: Array) -> None:
            for index in chosen:
                new_episode(games[index])

        @kernel
        @own
        def settle(games: Array) -> None:
            """Make games playable after their positions were set from outside."""
            for index in range(len(games)):
                refresh(games[index])
                make_ready(games[index])

        @kernel
        @own
        def look_one(games: Array, seat: int, observation: Array, mask: Array) -> None:
            show(games[0], seat, observation, mask)

        @kernel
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
        def look(games: Array, chosen: Array, seats: Array, rows: Array, masks: Array) -> None:
            for row in range(len(chosen)):
                prefetch(games[chosen[min(row + LOOK_AHEAD, len(chosen) - 1)]])
                show(games[chosen[row]], seats[row], rows[row], masks[row])

        @kernel
        @own
        def look_behind(games: Array, rows: Array) -> None:
            for index in range(len(games)):
                observe(games[index], 0, rows[index, :observation_size])
                expose_secrets(games[index], rows[index, observation_size:])

        @kernel
        @own
        def first_illegal(games: Array, chosen: Array, actions: Array, masked: bool) -> int:
            """The first action outside the space or, if `masked`, outside its game's mask."""
            for row in range(len(chosen)):
                g, action = games[chosen[row]], actions[row]
                if not 0 <= action <= wait:
                    return row
                if masked and not (g.legal[action] if g.ending == PLAYING else action == wait):
                    return row
            return ALL_LEGAL

        @kernel
        @own
        def move(games: Array, chosen: Array, actions: Array, replaced: Array, log: Array) -> None:
            for row in range(len(chosen)):
                g, action = games[chosen[row]], wait
                if g.ending == PLAYING:
                    action = legal_or_random(g, actions[row])
                    if chosen[row] < len(log):
                        log[chosen[row], g.decisions] = action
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
                show(g, g.to_act, rows[index], masks[index])

        @kernel
        @own
        def pay(games: Array, chosen: Array, seats: Array, rewards: Array) -> None:
            for row in range(len(chosen)):
                rewards[row] = collect_reward(games[chosen[row]], seats[row])

        @kernel
        @own
        def sample(games: Array, observation: Array, seat: int) -> bool:
            return imagine(games[0], observation, seat)

        self.play = play  # For other kernels; the rest are called from Python.
        self.deal, self.settle, self.step, self.pay = deal, settle, step, pay
        self.look_one, self.look, self.look_behind = look_one, look, look_behind
        self.move_one, self.move, self.first_illegal = move_one, move, first_illegal
        self.sample = sample
