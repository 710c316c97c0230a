"""Teach a network of `train` to play The Three Little Pigs by a value network.

That values every way in which the turn could end, and exact odds turn these into a win chance for
each action. The pupil plays the games, so it is corrected on the positions that it reaches.
"""

import numba
import numpy as np
import torch
from pigs_value_network import INPUT_SIZE, ValueNetwork, deal_mix, write_position
from tqdm import tqdm

from turkeypigs_env import load_policy
from turkeypigs_env.games.pigs import GAME, rules
from turkeypigs_env.games.pigs.state import (
    BLOW,
    BUILD,
    NUM_ACTIONS,
    NUM_MATERIALS,
    PLACE,
    ROLL,
    SPIN_ODDS,
    WOLF,
    WOLF_SPIN,
)
from turkeypigs_env.games.record import MAX_SEATS, PLAYING, steps_to, win_share
from turkeypigs_env.players.network import compute_features
from turkeypigs_env.players.pigs import PLAYERS, heuristic, plans, search
from turkeypigs_env.players.seating import CALLER
from turkeypigs_env.policies.base import sample_actions, softmax_weights
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.selfplay.learner import Learner
from turkeypigs_env.selfplay.recipe import Hyperparameters
from turkeypigs_env.support.compiled import Array, Record, jit

GAMES_AT_ONCE, BATCH, MEMORY, PASSES, LEARNING_RATE = 1920, 1024, 400_000, 3, 3e-3
SOFTNESS = 0.003  # An action that wins this much less often is taught as e times less likely.
OPPONENTS = {"heuristic": 0.3, "heuristic(cautious)": 0.05, "heuristic(greedy)": 0.05}
OPPONENTS["random"] = 0.1  # The pupil takes the other seats.
STYLE = heuristic.Style()  # Places the tiles of a plan.
FIRST_PLAN = NUM_ACTIONS  # Candidates are numbered: actions, then plans.
ENDING = np.dtype(
    [("row", int), ("candidate", int), ("odds", float), ("place", int), ("result", float)]
)
UNDECIDED = -1.0
resolve_chance = GAME.dealer.resolve_chance


@jit
def count_endings(g: Record, candidate: int) -> int:
    if candidate >= FIRST_PLAN:
        plan = candidate - FIRST_PLAN
        in_reach = g.phase == ROLL or (g.phase == BUILD and plans.is_paid_for(g, plan))
        return int(in_reach and plans.is_possible(g, plan, g.unroofed[g.to_act]))
    if candidate >= BLOW:
        is_target = g.phase in (ROLL, WOLF) and candidate - BLOW < g.num_players - 1
        return NUM_MATERIALS * is_target
    return int(g.phase == PLACE and g.legal[candidate])


@jit
def end_turn_by(g: Record, candidate: int, spin: int) -> None:
    turn = g.turn
    if candidate >= FIRST_PLAN:
        search.carry_out(g, STYLE, candidate - FIRST_PLAN)
        return
    if candidate >= BLOW:
        g.phase = WOLF
    rules.apply_action(g, candidate)
    if g.chance_event == WOLF_SPIN:
        rules.apply_outcome(g, spin)
    resolve_chance(g)
    if g.turn == turn:
        search.play_turn(g, STYLE)


@numba.njit
def list_endings(games: Array, indices: Array, positions: Array, endings: Array) -> int:
    count, scratch = 0, games[:1].copy()
    for row in range(len(indices)):
        g = games[indices[row]]
        for candidate in range(FIRST_PLAN + plans.TURN_WOLF):
            ways = count_endings(g, candidate)
            for way in range(ways):
                scratch[0] = g
                after, ending = scratch[0], endings[count]
                end_turn_by(after, candidate, way)
                ending.row, ending.candidate = row, candidate
                ending.odds = SPIN_ODDS[way] if ways > 1 else 1.0
                ending.place = steps_to(after, after.to_act, g.to_act)
                ending.result = UNDECIDED if after.ending == PLAYING else win_share(after, g.to_act)
                if after.ending == PLAYING:
                    write_position(after, positions[count])
                count += 1
    return count


@numba.njit
def rate_actions(games: Array, indices: Array, endings: Array, chances: Array) -> Array:
    worths = np.full((len(indices), FIRST_PLAN + plans.NUM_PLANS), plans.IMPOSSIBLE)
    for index in range(len(chances)):
        ending = endings[index]
        chance = chances[index, ending.place] if ending.result == UNDECIDED else ending.result
        so_far = max(worths[ending.row, ending.candidate], 0.0)
        worths[ending.row, ending.candidate] = so_far + ending.odds * chance
    for row in range(len(indices)):
        g, by_plan = games[indices[row]], worths[row, FIRST_PLAN:]
        if g.phase in (ROLL, BUILD):
            by_plan[plans.TURN_WOLF] = worths[row, BLOW:FIRST_PLAN].max()
            plans.rate_dice(g, by_plan, worths[row])
    return worths[:, :NUM_ACTIONS]


class Teacher:
    def __init__(self, value_network: ValueNetwork, most_games: int) -> None:
        room = most_games * (plans.NUM_PLANS + MAX_SEATS * NUM_MATERIALS)
        self.value_network = value_network
        self.positions = np.zeros((room, INPUT_SIZE), np.float32)
        self.endings = np.zeros(room, ENDING)

    def win_chances(self, games: Array, indices: Array) -> Array:
        """After each legal action of the seat to act; minus infinity for the others."""
        count = list_endings(games, indices, self.positions, self.endings)
        values = self.value_network.chances(self.positions, count)
        chances = rate_actions(games, indices, self.endings, values)
        return np.where(games["legal"][indices], chances, -np.inf)


def seat_players(tables: Tables, indices: Array, random: np.random.Generator) -> None:
    shares = [1 - sum(OPPONENTS.values()), *OPPONENTS.values()]
    others = CALLER + random.choice(len(shares), (len(indices), 1), p=shares)
    tables.owners[indices] = others
    tables.owners[indices, random.integers(tables.games["num_players"][indices])] = CALLER


def learn(pupil: Learner, rows: Array, chances: Array, values: Array) -> None:
    logits, guesses = pupil.network.logits_and_values(torch.from_numpy(rows))
    wanted = torch.from_numpy(chances) / SOFTNESS
    logits = logits.masked_fill(wanted.isinf(), -1e4)
    loss = torch.nn.functional.cross_entropy(logits, wanted.softmax(1))
    loss = loss + 4 * torch.nn.functional.mse_loss(guesses, torch.from_numpy(values))
    pupil.network.optimizer.zero_grad()
    loss.backward()
    pupil.network.optimizer.step()


def imitate(
    value_network: ValueNetwork, decisions: int, width: int, player_counts: list[int], seed: int
) -> dict[str, Array]:
    """Return the pupil's weights."""
    random, teacher = np.random.default_rng([seed, 1]), Teacher(value_network, GAMES_AT_ONCE)
    pupil = Learner(GAME, Hyperparameters(width=width), seed)
    games = deal_mix(player_counts, GAMES_AT_ONCE, random)
    tables = Tables(GAME, games, [load_policy(spec, GAME.name) for spec in OPPONENTS])
    seat_players(tables, np.arange(len(games)), random)
    shapes = ((MEMORY, PLAYERS.features.layout.size), (MEMORY, NUM_ACTIONS), (MEMORY,))
    memory, done, learnt = [np.zeros(shape, np.float32) for shape in shapes], 0, 0
    progress = tqdm(desc="imitation", total=decisions, unit_scale=True)
    while done < decisions:
        tables.play_on()
        finished = np.flatnonzero(games["ending"] != PLAYING)
        indices, draws = tables.turns_of(CALLER)
        rows, masks = compute_features(GAME, games, indices)
        chances, players = teacher.win_chances(games, indices), games["num_players"][indices]
        values = (players * chances.max(axis=1) - 1) / (players - 1)
        for store, lesson in zip(memory, (rows, chances, values), strict=True):
            store[(done + np.arange(len(indices))) % MEMORY] = lesson
        progress.update(min(len(indices), decisions - done))
        done += len(indices)
        weights = softmax_weights(pupil.network.run(rows)[0], masks, 1.0)
        tables.move(indices, sample_actions(weights, draws))
        GAME.kernels.deal(games, finished)
        seat_players(tables, finished, random)
        pupil.network.optimizer.param_groups[0]["lr"] = LEARNING_RATE * max(1 - done / decisions, 0)
        while learnt < done * PASSES:
            batch = random.integers(min(done, MEMORY), size=BATCH)
            learn(pupil, *(store[batch] for store in memory))
            learnt += BATCH
    progress.close()
    return pupil.frozen_weights()
