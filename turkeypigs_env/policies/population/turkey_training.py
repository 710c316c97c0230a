"""The scripts of the training half in Happy Turkey Day, written from the rules alone."""

from collections.abc import Callable

import numpy as np

from turkeypigs_env.games.turkey.state import DIET_CARD, NAME_DIET, NUM_ACTIONS, NUM_COOPS, TAKE
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.population.script import Script, View

FIRM = 20.0  # A factor that leaves only ties to chance.
CORN = 3


def _in_danger(view: View) -> Array:
    """Tell where the player is the fattest and a weighing would give it the most tokens."""
    return (view.moves.seat_tokens[:, 0] > 1.5) & (view.flat.fat_margin < 1.5)


def _player(rate_coops: Callable[[View], Array], favourite: int | None = None) -> Script:
    """Complete a taste in coops with common sense about diets and picks."""

    def rate(view: View) -> Array:
        moves, danger = view.moves, _in_danger(view)
        logits = np.zeros((len(view.legal), NUM_ACTIONS))
        coops = rate_coops(view)
        logits[:, :NUM_COOPS] = coops - coops.max(axis=1, keepdims=True)
        # Without the named kind, a diet would only bring tokens.
        needed = danger & (moves.seat_diet_cards[:, 0] > 0)
        logits[:, DIET_CARD] = np.where(needed, FIRM, -FIRM)
        # In danger it names what it can shed cheaply, and otherwise what rivals cannot shed.
        relief = 10 * (moves.kind_held > 0) + 0.5 * moves.kind_points - 4 * moves.kind_tokens
        logits[:, NAME_DIET:TAKE] = np.where(danger[:, None], relief, 2 * moves.kind_rivals_missing)
        picks = FIRM * moves.kind_share_points + moves.kind_unseen
        if favourite is not None:
            picks[:, favourite] += 3 * FIRM
        logits[:, TAKE : TAKE + picks.shape[1]] = picks
        return logits

    return Script(rate)


def _gains(view: View) -> Array:
    return view.moves.card_points[:, :NUM_COOPS]


def _follow(view: View, card: Array, step: int = 0) -> Array:
    """Favour the coop `step` places after a one-hot card, or points where it was no coop."""
    coop = np.roll(card[:, :NUM_COOPS], step, axis=1)
    return np.where(coop.any(axis=1, keepdims=True), FIRM * coop, _gains(view))


def habit_coop(view: View) -> Array:
    """It goes to the middle coop, unless another is worth far more."""
    return np.asarray(2 * (_gains(view) + 6 * (np.arange(NUM_COOPS) == NUM_COOPS // 2)))


def habit_corn(view: View) -> Array:
    """It goes where the most corn is, and to a small meal when there is none."""
    corn = view.flat.coops[:, :, CORN]
    return np.asarray(FIRM * corn - 2 * view.moves.card_cards[:, :NUM_COOPS] + 0.5 * _gains(view))


def cycle_sweep(view: View) -> Array:
    """It visits the coops from left to right, and starts again where it likes after a diet."""
    return _follow(view, view.flat.revealed[:, 0], step=1)


def cycle_swing(view: View) -> Array:
    """It swings between the two left coops and the two right ones, taking the better of a pair."""
    side = np.sign(np.arange(NUM_COOPS) - NUM_COOPS // 2)
    last_side = view.flat.revealed[:, 0, :NUM_COOPS] @ side
    due = side == np.where(last_side < 0, 1, -1)[:, None]
    return np.where(due, 2 * _gains(view), -FIRM * FIRM)


def greedy_points(view: View) -> Array:
    """It goes to the coop that adds the most points now."""
    return FIRM * _gains(view)


def greedy_cards(view: View) -> Array:
    """It goes to the coop with the most cards, whatever their kinds."""
    return FIRM * view.moves.card_cards[:, :NUM_COOPS]


def imitator_neighbour(view: View) -> Array:
    """It goes to the coop that the next seat visited last."""
    return _follow(view, view.flat.revealed[:, 1])


def imitator_leader(view: View) -> Array:
    """It goes to the coop that the rival with the most points visited last."""
    points = np.where(view.flat.seated > 0, view.flat.points, -np.inf)
    leader = 1 + points[:, 1:].argmax(axis=1)
    return _follow(view, view.flat.revealed[np.arange(len(leader)), leader])


SCRIPTS: dict[str, Script] = {
    "habit_coop": _player(habit_coop),
    "habit_corn": _player(habit_corn, favourite=CORN),
    "cycle_sweep": _player(cycle_sweep),
    "cycle_swing": _player(cycle_swing),
    "greedy_points": _player(greedy_points),
    "greedy_cards": _player(greedy_cards),
    "imitator_neighbour": _player(imitator_neighbour),
    "imitator_leader": _player(imitator_leader),
}
