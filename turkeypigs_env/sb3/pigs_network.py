"""`MovePolicy`'s network for The Three Little Pigs.

It scores every move twice, for the actor and for the critic. The critic's value is that of the
table plus that of the best move, so it knows a lucky roll at once, and the luck is not credited to
the move that follows.
"""

from collections.abc import Sequence

import os
import torch
from torch import Tensor, nn

from turkeypigs_env.games.pigs import state
from turkeypigs_env.games.pigs.goals import NUM_GOALS
from turkeypigs_env.games.pigs.moves import HOUSE, KEEP, LEGAL, MOVES, SEAT, TABLE, TILE
from turkeypigs_env.sb3.layers import (
    ROW_WIDTH,
    Dense,
    MoveNetwork,
    MoveReader,
    TableReader,
    WinChance,
    facts,
    output_layer,
)

_TILES, _HOUSES, _KEEPS, _LEGAL = (MOVES.span(parts) for parts in (TILE, HOUSE, KEEP, LEGAL))
_ROLES = 2  # The actor and the critic.
_OTHER_GOALS = NUM_GOALS - state.NUM_STACKS
# Good moves differ by little in value, and must differ by much in their logits.
_ACTOR_GAIN, _CRITIC_GAIN = float(os.environ.get('AG',4)), float(os.environ.get('CG',.25))


_PICK = (torch.arange(13).div(3,rounding_mode='floor').clamp(max=3) == torch.arange(4)[:, None]).float()

class PigsNetwork(MoveNetwork):
    def __init__(self, widths: Sequence[int], activation: type[nn.Module]) -> None:
        super().__init__()
        self.table = TableReader(MOVES, TABLE, SEAT, widths, activation)
        summary = self.table.width
        self.tiles = MoveReader(len(TILE), state.NUM_STACKS, summary, activation)
        self.tile_scores = output_layer(ROW_WIDTH, 2 * _ROLES)  # To aim for it, and to buy it now.
        self.other_scores = output_layer(summary, (_OTHER_GOALS + 1) * _ROLES)
        self.house, self.house_table = Dense(len(HOUSE), ROW_WIDTH), Dense(summary, ROW_WIDTH)
        self.house_scores = nn.Sequential(activation(), output_layer(ROW_WIDTH, _ROLES))
        self.victim_scores = output_layer(ROW_WIDTH, _ROLES)
        self.stop = output_layer(summary, 2)
        self.critic = output_layer(summary, 1)
        self.win = WinChance(len(SEAT), summary, activation)

    def forward(self, observations: Tensor, with_value: bool = True) -> tuple[Tensor, Tensor | None]:
        columns, legal = (
            observations[:, : _TILES.stop].t().contiguous(),
            observations[:, _LEGAL] > 0,
        )
        summary, rivals, in_play = self.table(columns)
        tiles = facts(columns, MOVES, TILE)
        worth, bonus = self.tile_scores(self.tiles(tiles, summary)).unflatten(0, (2, _ROLES))
        straw, dearer = worth[:, :3], nn.functional.softplus(worth[:, 3:] * 2) * 0.5
        straw = straw + float(os.environ.get("S0", .3))
        wood = straw + dearer[:, :3]
        worth = torch.cat([straw, wood, wood + dearer[:, 3:]], 1) if os.environ.get('MONO') else worth
        bonus = bonus * float(os.environ.get("BONUS", 1))
        others = self.other_scores(summary).unflatten(0, (_ROLES, -1))
        goals = torch.cat([_gain_from_each_die(worth * (tiles[0] > 0)), others[:, 1:]], 1)
        keep_odds = observations[:, _KEEPS].unflatten(1, (NUM_GOALS, -1))
        if os.environ.get("MAX"):
            by_part = (goals.permute(2, 0, 1).contiguous()[:, :, None] * _PICK).flatten(1, 2) @ keep_odds
            by_part = by_part.unflatten(1, (2, 4))
            keeps = by_part[:, :, :3].max(2).values + by_part[:, :, 3] + float(os.environ["MAX"]) * by_part[:, :, :3].sum(2)
        else:
            keeps = goals.permute(2, 0, 1).contiguous() @ keep_odds
        in_order_of_action = [
            keeps,
            torch.cat([others[:, :1], worth + bonus + self.stop(summary)[:, None]], 1).permute(2, 0, 1),
            self._score_houses(observations, legal, summary),
            self.victim_scores(rivals).permute(2, 0, 1),
        ]
        actor, critic = torch.cat(in_order_of_action, 2).unbind(1)
        logits = nn.functional.pad(_ACTOR_GAIN * actor + float(os.environ.get("TIE",0))*critic.detach(), (0, 1))
        if not with_value:
            return logits, None
        best = critic.masked_fill(~legal, -torch.inf).max(1, keepdim=True).values
        if os.environ.get('WIN'):
            return logits, self.win(facts(columns, MOVES, SEAT), in_play, summary, _CRITIC_GAIN * best.nan_to_num(neginf=0).t())
        value = self.critic(summary).t() + _CRITIC_GAIN * best.nan_to_num(neginf=0)
        return logits, value

    def _score_houses(self, observations: Tensor, legal: Tensor, summary: Tensor) -> Tensor:
        """Only the legal ones, which are few."""
        choices = legal[:, state.NEW_HOUSE : state.BLOW]
        games, houses = choices.nonzero(as_tuple=True)
        own = observations[:, _HOUSES].unflatten(1, (len(HOUSE), -1))[games, :, houses].t()
        scores = self.house_scores(self.house(own) + self.house_table(summary[:, games]))
        spread = summary.new_zeros(len(choices), _ROLES, choices.shape[1])
        spread[games, :, houses] = scores.t()
        return spread


def _gain_from_each_die(worth: Tensor) -> Tensor:
    """By part and price: what the best tile at that price is worth above the best cheaper one."""
    straw, wood, brick = worth.unflatten(1, (state.NUM_MATERIALS, state.NUM_PARTS)).unbind(1)
    from_wood = (wood - straw).relu()
    return torch.stack([straw, from_wood, (brick - straw - from_wood).relu()], 2).flatten(1, 2)
