"""Upgrades pickles of format 0. Each function changes one object's attributes in place."""

from typing import Any, TypeAlias

import numpy as np

from turkeypigs_env.envs.live_games import LiveGames
from turkeypigs_env.games import seeds

State: TypeAlias = dict[str, Any]


def _gather(state: State, count: int) -> LiveGames:
    # Build it for one game and resize it, so that the memory check cannot refuse a stored batch.
    live = state["_live"] = LiveGames(state["setup"], 1, "raise", None)
    live.referee, live.renderer = state.pop("_referee"), state.pop("_renderer")
    games, _ = state.pop("_games"), state.pop("render_mode")
    live.count, live.all, live.started = count, np.arange(count), games is not None
    live.records = live.setup.adopt(games) if live.started else live.setup.blank(count)
    live.note_copy()
    return live


def pettingzoo_env(state: State) -> None:
    live = _gather(state, 1)
    if live.started:
        live.first_record = live.setup.adopt(state.pop("_first"))
    del state["_sizes"]
    state.pop("_over", None)
    state |= {"max_cycles": None, "_cycles": 0}


def game_batch(state: State) -> None:
    live, first_streams = _gather(state, len(state.pop("_all"))), state.pop("_first_streams")
    live.next_streams = None if live.started else first_streams
    state["_finished"] = np.zeros(live.count, live.records.dtype)
    state["_action_stream"] = seeds.action_stream(live.records)


def batch_step(state: State) -> None:
    state["_ended"] = state["_setup"].adopt(state["_ended"])


def learner_games(state: State) -> None:
    setup, tables, first = state["setup"], state["tables"], state.pop("first_states")
    tables.games = setup.adopt(tables.games)
    state["first_record"] = setup.adopt(tables.games[:1] if first is None else first)
    del state["_pool"]
    state |= {"records": tables.games, "started": state.pop("_started"), "next_streams": None}
    state |= {"steps": 0, "began": np.zeros(len(tables.games), int), "max_episode_steps": None}


def learner_env(state: State) -> None:
    state["_live"], _ = state.pop("_engine"), state.pop("render_mode")
    state["_live"].next_streams = state.pop("_next_streams", None)
    if "reset_infos" in state:  # Only the SB3 environment has this.
        state["_returns"] = np.zeros(state["num_envs"])
