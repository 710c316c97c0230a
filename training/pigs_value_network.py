"""A value network for The Three Little Pigs: each seat's chance to win, as a turn begins.

Luck drowns most of what PPO could learn about single moves. A value network learns from every turn
of every seat, and two of its values compare two moves with no luck in between.
"""

import numba
import numpy as np
import torch
from tqdm import tqdm

from turkeypigs_env.games import seeds
from turkeypigs_env.games.chance import OPPONENTS, below, draw, fraction, pick_legal
from turkeypigs_env.games.pigs import GAME, houses, rules
from turkeypigs_env.games.pigs.state import (
    DOOR,
    MIN_SEATS,
    NUM_MATERIALS,
    NUM_PARTS,
    NUM_STACKS,
    STACK_SIZE,
    STRAW_POINTS,
)
from turkeypigs_env.games.record import MAX_SEATS, PLAYING, clockwise, win_share
from turkeypigs_env.games.setup import Setup, as_bytes
from turkeypigs_env.players.features import count_inputs, named_inputs, scaled, softened
from turkeypigs_env.players.pigs import features, heuristic, search
from turkeypigs_env.selfplay.learner import hidden_type
from turkeypigs_env.support.compiled import Array, Record, jit, record_view

SEAT = named_inputs(
    lead=1,
    soft_lead=1,
    lead_sign=1,
    points=1,
    best_house=1,
    next_house=1,
    unroofed=1,
    none_unroofed=1,
    door_fits_best=1,
    roofed_at_stake=NUM_MATERIALS,
    unroofed_at_stake=NUM_MATERIALS,
    lead_if_roofed=NUM_MATERIALS,
    roofed=1,
    roofed_points=NUM_MATERIALS,
)
INPUT = named_inputs(
    num_players=4,
    stacks_to_go=4,
    tiles_to_go=1,
    end_nearness=1,
    one_tile_to_go=1,
    two_tiles_to_go=1,
    stacks=(named_inputs(tiles_left=1, is_empty=1, one_left=1, two_left=1), NUM_STACKS),
    unused=2,
    seats=(SEAT, MAX_SEATS),
)
INPUT_SIZE, blank_input = count_inputs(INPUT), record_view(INPUT, zeroed=True)
advance = GAME.dealer.advance
WIDTH, BATCH, GAMES_AT_ONCE, LAMBDA, LEARNING_RATE = 256, 2048, 2400, 0.6, 2e-3
STYLES = tuple(heuristic.STYLES[name] for name in ("balanced",) * 4 + ("cautious", "greedy"))
RANDOM_TURNS = 0.03  # So that it also meets positions that no sensible player makes.
MAX_TURNS = 100


@jit
def write_seat(g: Record, seat: int, survey: Record, out: Record) -> None:
    rival = 0.0
    for step in range(1, g.num_players):
        rival = max(rival, survey.points[clockwise(g, seat, step)])
    lead = survey.points[seat] - rival
    out.lead, out.soft_lead, out.lead_sign = scaled(lead, 8), softened(lead / 2), np.sign(lead)
    out.points = scaled(survey.points[seat], 12)
    out.best_house, out.next_house = scaled(survey.best[seat], 8), scaled(survey.next_best[seat], 6)
    out.unroofed, out.none_unroofed = min(survey.unroofed[seat], 4) / 2, survey.unroofed[seat] == 0
    out.door_fits_best = features.fits_best(g, seat, survey, DOOR)
    for material in range(NUM_MATERIALS):
        out.roofed_at_stake[material] = scaled(survey.at_stake[seat, 0, material], 8)
        out.unroofed_at_stake[material] = scaled(survey.at_stake[seat, 1, material], 8)
        if g.stack_sizes[material * NUM_PARTS]:
            roofed_lead = lead + survey.best[seat] + STRAW_POINTS + material
            out.lead_if_roofed[material] = softened(roofed_lead / 2)
    for index in range(g.house_counts[seat]):
        house = g.houses[seat, index]
        if houses.is_roofed(house):
            out.roofed += 0.5
            for material in range(NUM_MATERIALS):
                out.roofed_points[material] += houses.material_points(g, house, material) / 8


@jit
def write_position(g: Record, row: Array) -> None:
    """The input, from the seat to act. It has no dice, and no pots on the stacks."""
    out = blank_input(row)
    to_go, tiles = rules.stacks_to_go(g), 0
    out.num_players[g.num_players - MIN_SEATS] = out.stacks_to_go[min(to_go, 4) - 1] = 1
    for size in range(1, STACK_SIZE + 1):  # The fewest tiles that could end the game.
        for tile in range(NUM_STACKS):
            if to_go > 0 and g.stack_sizes[tile] == size:
                to_go, tiles = to_go - 1, tiles + size
    out.tiles_to_go, out.end_nearness = tiles / 6 - 1, 2 / (1 + tiles)
    out.one_tile_to_go, out.two_tiles_to_go = tiles == 1, tiles == 2
    for tile in range(NUM_STACKS):
        size, stack = g.stack_sizes[tile], out.stacks[tile]
        stack.tiles_left, stack.is_empty = size / 2 - 1, size == 0
        stack.one_left, stack.two_left = size == 1, size == 2
    survey = features.new_survey()
    features.take_survey(g, survey)
    for step in range(g.num_players):
        write_seat(g, clockwise(g, g.to_act, step), survey, out.seats[step])


class ValueNetwork(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        linear = torch.nn.Linear
        self.first, self.second = linear(INPUT_SIZE, WIDTH), linear(WIDTH, WIDTH)
        self.last, self.direct = linear(WIDTH, MAX_SEATS), linear(INPUT_SIZE, MAX_SEATS)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", enabled=hidden_type() == torch.bfloat16):
            hidden = self.first(rows).relu()
            hidden = hidden + self.second(hidden).relu()
        players = MIN_SEATS + rows[:, :4].argmax(1, keepdim=True)
        logits = self.last(hidden.float()) + self.direct(rows)
        return logits.masked_fill(torch.arange(MAX_SEATS) >= players, -1e4)

    @torch.no_grad()
    def chances(self, rows: Array, count: int) -> Array:
        """For the first `count` rows, clockwise from the seat to act. Whole batches run fastest."""
        batches = (torch.from_numpy(rows[at : at + BATCH]) for at in range(0, count, BATCH))
        return torch.cat([self(batch) for batch in batches]).softmax(1).numpy()[:count]


@numba.njit
def play(games: Array, rows: Array, sources: Array) -> int:
    """Play the games out, noting each turn's position, game and seat. Return the turns."""
    turns = 0
    for index in range(len(games)):
        g = games[index]
        while g.ending == PLAYING:
            write_position(g, rows[turns])
            sources[turns] = index, g.to_act
            turns, turn = turns + 1, g.turn
            if fraction(draw(g, OPPONENTS)) > RANDOM_TURNS:
                search.play_turn(g, STYLES[below(draw(g, OPPONENTS), len(STYLES))])
            while g.turn == turn:
                rules.mark_legal(g)
                advance(g, pick_legal(g.legal, draw(g, OPPONENTS)))
    return turns


@numba.njit
def lambda_returns(games: Array, sources: Array, chances: Array) -> Array:
    targets, ahead, later_game = np.zeros_like(chances), np.zeros(MAX_SEATS), -1
    for row in range(len(chances) - 1, -1, -1):
        index, to_act = sources[row]
        g = games[index]
        for step in range(g.num_players):
            seat = clockwise(g, to_act, step)
            target = ahead[seat] if index == later_game else win_share(g, seat)
            targets[row, step] = target
            ahead[seat] = LAMBDA * target + (1 - LAMBDA) * chances[row, step]
        later_game = index
    return targets


def deal_mix(player_counts: list[int], games: int, random: np.random.Generator) -> Array:
    setups = [Setup(GAME, {"num_players": n, "max_turns": MAX_TURNS}) for n in player_counts]
    streams = seeds.batch_streams(int(random.integers(2**63)), games).reshape(len(setups), -1)
    parts = [as_bytes(setup.deal(share)) for setup, share in zip(setups, streams, strict=True)]
    return setups[0].from_bytes(np.concatenate(parts))


def fit(turns: int, player_counts: list[int], seed: int) -> ValueNetwork:
    """TD(lambda) on games among the heuristic's styles, but for the one kept out as a test."""
    torch.manual_seed(seed)
    network, random, done = ValueNetwork(), np.random.default_rng([seed, 0]), 0
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    rows = np.zeros((GAMES_AT_ONCE * MAX_TURNS, INPUT_SIZE), np.float32)
    sources = np.zeros((len(rows), 2), np.int64)
    progress = tqdm(desc="value network", total=turns, unit_scale=True)
    while done < turns:
        games = deal_mix(player_counts, GAMES_AT_ONCE, random)
        count = play(games, rows, sources)
        targets = lambda_returns(games, sources, network.chances(rows, count))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / turns)
        for batch in random.permutation(count)[count % BATCH :].reshape(-1, BATCH):
            logits = network(torch.from_numpy(rows[batch]))
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits, torch.from_numpy(targets[batch])).backward()
            optimizer.step()
        progress.update(min(count, turns - done))
        done += count
    progress.close()
    return network
