"""What a release promises, as data. `record.py` stores it, and the tests work it out again.

`record.py` runs this file under the release that it records.
"""

import hashlib
import inspect
import json
import sys
import warnings
from collections.abc import Mapping
from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import testkit
from testkit import GAMES, IDS, MODULES, PIGS, ROOT, TABLES, TURKEY, last_legal, random_legal

import turkeypigs_env as library
from turkeypigs_env.cli.main import _parser
from turkeypigs_env.games import get_game
from turkeypigs_env.players import compute_features

sys.modules["support"] = testkit  # The stored pickles know their test bot's module by that name.

FIRST, LATEST = RELEASES = ROOT / "tests/stored/a09fc59", ROOT / "tests/stored/ad45d58"
# A pickle names a bot's file by its whole path, in hexadecimal.
FOLDER_IN_PICKLES = bytes(LATEST.resolve()).hex().encode()
OPTIONS = {
    TURKEY: {
        "default": {},
        "table": {"scoring": {"sugar": [2, 0, 9], "beer": [0, -1, 4], "full_set": 7}},
        "most": {"scoring": {"corn": [0, 30, 70], "most": {"cake": 15, "beer": -4}}},
    },
    PIGS: {
        "default": {},
        "bonus_cards": {"bonus_cards": True},
        "split_dice": {"split_dice": True},
        "wolf_target": {"wolf_target": "house"},
        "flowerpots": {"flowerpots": {"straw_door": [3, 2, 1, 0], "straw_roof": [2, 2, 0, 0]}},
        "max_turns": {"max_turns": 14},
        "all": {"bonus_cards": True, "split_dice": True, "wolf_target": "house", "max_turns": 60},
    },
}
SETUPS = {
    f"{game}/{players}/{label}": (game, {"num_players": players, **options})
    for game, players in TABLES
    for label, options in OPTIONS[game].items()
}
ADDED_KEYS = ("episode", "scores", "_scores", "eliminated", "_eliminated")  # Of last infos.
STYLES = ("balanced", "cautious", "greedy", "maverick")
PLAYERS = ("random", *(f"heuristic({style})" for style in STYLES), "search", "pretrained")
BATCH_FIELDS = (
    *("observations", "action_masks", "seats", "rewards", "terminated", "truncated"),
    *("illegal_action", "finished", "scores", "won", "final_observations"),
)


def plain(value):
    """JSON data that keeps the types and shapes that a user's program would meet."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        return [value.dtype.name, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, Mapping):
        added = ADDED_KEYS if "won" in value or "episode" in value else ()
        return {key: plain(each) for key, each in value.items() if key not in added}
    if isinstance(value, list | tuple | np.ndarray):
        return [type(value).__name__, *map(plain, value)]
    return [type(value).__name__, str(value)]


def digest(values):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "An illegal action|.* was trained under other")
        text = json.dumps([plain(value) for value in values], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def actions_for(masks, random):
    """Legal moves, and now and then one that has to be replaced."""
    slips = random.random(masks.shape[:-1]) < 0.03
    return np.where(slips, 3, random_legal(masks, random))[()]


# Each of these plays an environment on from where it is, and yields all that it is told.


def play_aec(env, steps, random):
    for _ in range(steps):
        if not env.agents:
            yield env.replay().to_data(), env.reset()
        seen, _, terminated, truncated, _ = last = env.last()
        env.step(None if terminated or truncated else actions_for(seen["action_mask"], random))
        yield last, env.rewards, env.infos, env.agent_selection, env.observe("player_1")
    yield env.state(), env.snapshot(), env.replay().to_data(), env.render()


def play_parallel(env, steps, random):
    for _ in range(steps):
        if not env.agents:
            yield env.replay().to_data(), env.reset()
        yield env.step(parallel_actions(env, random))
    yield env.state(), env.snapshot(), env.replay().to_data()


def parallel_actions(env, random):
    twin = pettingzoo.make("aec", f"turkeypigs/{env.setup.game.name}-v0", **env.setup.keywords)
    twin.reset(options={"position": env.snapshot()})
    return {agent: actions_for(twin.last()[0]["action_mask"], random) for agent in env.agents}


def play_gymnasium(env, steps, random):
    for _ in range(steps):
        yield (step := env.step(actions_for(env.action_masks(), random)))
        if step[2] or step[3]:
            yield env.replay().to_data(), env.reset()
    yield env.state(), env.snapshot(), env.replay().to_data()


def play_vector(env, steps, random):
    for _ in range(steps):
        yield env.step(actions_for(env.action_masks(), random))
    yield env.state(), env.reset()


def play_sb3(env, steps, random):
    for _ in range(steps):
        yield env.step(actions_for(env.action_masks(), random)), env.reset_infos
    yield env.state(), env.env_method("snapshot"), env.reset(), env.reset_infos


def play_batch(batch, steps, random):
    actions = np.zeros(batch.num_games, int)
    for _ in range(steps):
        step = batch.step(actions)
        actions = actions_for(step.action_masks, random)
        yield [getattr(step, field) for field in BATCH_FIELDS]
    yield batch.state(), batch.observe_all(), batch.snapshot(0), batch.reset().observations


def make(interface, game, opponents=("random", last_legal), **keywords):
    keywords["on_illegal"] = "random"
    vector = partial(gymnasium.make_vec, IDS[game], 3, opponents=opponents)
    return {
        "aec": partial(MODULES[game].env, render_mode="ansi"),
        "parallel": MODULES[game].parallel_env,
        "gymnasium": partial(gymnasium.make, IDS[game], opponents=opponents),
        "vector": vector,
        "same_step": partial(vector, autoreset_mode="same_step"),
        "sb3": partial(library.make_sb3_vec_env, game, 3, seed=5, opponents=opponents),
        "batch": partial(library.GameBatch, game, 4, seed=5),
    }[interface](**keywords)


INTERFACES = {
    "aec": play_aec,
    "parallel": play_parallel,
    "gymnasium": play_gymnasium,
    "vector": play_vector,
    "same_step": play_vector,
    "sb3": play_sb3,
    "batch": play_batch,
}


def start(interface, env):
    first = env.reset() if interface in ("sb3", "batch") else env.reset(seed=5)
    return first.observations if interface == "batch" else first


def play(interface, env, steps):
    return INTERFACES[interface](env, steps, np.random.default_rng(0))


def interface_digests(setup):
    """Observations, masks, rewards and infos, with no built-in player but `random`."""
    game, options = SETUPS[setup]

    def told(interface):
        for reward in ("win", "score"):
            env = make(interface, game, reward=reward, **options)
            yield start(interface, env)
            yield from play(interface, env, 200 if interface in ("aec", "batch") else 60)

    return {interface: digest(told(interface)) for interface in INTERFACES}


def decisions(game, options, count):
    """Observations and masks, spread over the phases of games of mostly random play."""
    batch, random = library.GameBatch(game, 8, seed=2, **options), np.random.default_rng(2)
    steps = [batch.reset()]
    for _ in range(160):
        masks = steps[-1].action_masks
        eager = random.random(8) < (0.7 if game == PIGS else 0)  # So that houses get built.
        steps.append(batch.step(np.where(eager, last_legal(0, masks), random_legal(masks, random))))
    seen = np.vstack([step.observations for step in steps])
    masks = np.vstack([step.action_masks for step in steps])
    phases = library.observation_parts(game, seen)["phase"].argmax(axis=1)
    rarity = 1 / np.bincount(phases)[phases]
    rows = random.choice(len(seen), count, replace=False, p=rarity / rarity.sum())
    return seen[rows], masks[rows]


def player_digests(setup):
    """Each built-in player's moves: asked for one by one, and made as an opponent."""
    game, options = SETUPS[setup]
    seen, masks = decisions(game, options, 60)

    def moves(spec):
        count = 6 if spec == "search" else len(seen)
        yield library.load_policy(spec, game, seed=1, **options).act(seen[:count], masks[:count])
        opponents = "search(budget=48, style=greedy)" if spec == "search" else spec
        env = gymnasium.make(IDS[game], opponents=opponents, **options)
        info = env.reset(seed=3)[1]
        while "won" not in info:
            info = env.step(last_legal(None, info["action_mask"]))[-1]
        yield env.replay().actions

    return {spec: digest(moves(spec)) for spec in PLAYERS}


def helper_digests(setup):
    game, options = SETUPS[setup]
    seen, masks = decisions(game, options, 20)
    names = (library.action_name(game, last_legal(None, masks[i]), seen[i]) for i in range(20))
    positions = (library.sample_position(game, seen[i], i, i % 2) for i in range(20))
    return {"action_name": digest(names), "sample_position": digest(positions)}


def digests(setup):
    return interface_digests(setup) | player_digests(setup) | helper_digests(setup)


def network_arrays(setup):
    """The inputs of the networks, and what `pretrained` makes of them."""
    game, options = SETUPS[setup]
    seen, masks = decisions(game, options, 40 if game == TURKEY else 16)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* was trained under other")
        policy = library.load_policy("pretrained", game, seed=0, **options)
    states = policy.determinize(seen, masks, np.arange(len(seen), dtype=np.uint64))
    return {
        "inputs": compute_features(get_game(game), states, np.arange(len(states)))[0],
        "probabilities": policy.probabilities(seen, masks).astype(np.float32),
    }


def mode_arrays(setup):
    """The other observation modes, on whose every number saved models depend."""
    game, options = SETUPS[setup]
    seen, _ = decisions(game, options, 8)
    return {m: library.convert_observation(game, seen, m, **options) for m in ("moves", "compact")}


def model_specs(game):
    plain = f"model.zip(normalize='{game}/statistics.pkl')" if game == TURKEY else "model.zip"
    files = [plain, "best_model.zip", "pool/snapshot_0_at_0.zip", "pool/snapshot_1_at_16.zip"]
    return [f"{game}/{file}" for file in files]


def probabilities(spec, game):
    return library.load_policy(spec, game).probabilities(*decisions(game, {}, 12))


def expert_values(weights):
    expert = library.load_policy(f"expert(budget=1, weights='{weights}')", PIGS)
    return expert.action_values(*decisions(PIGS, {}, 12))


def openspiel_facts(state):
    seats = range(state.num_players())
    return {
        "history": state.history(),
        "legal": state.legal_actions(),
        "known": [state.information_state_string(seat) for seat in seats],
        "seen": digest(np.array(state.observation_tensor(seat)) for seat in seats),
    }


@library.per_game
class Counting:
    """Its moves depend on all that it remembers."""

    def start(self, seat, num_players, options, seed):
        self.count = seed

    def observe(self, events):
        self.count += len(events)

    def act(self, observation, mask):
        return np.flatnonzero(mask)[self.count % int(mask.sum())]


def use_others(game, others):
    """Use the things besides games in play that people pickle."""
    seen, masks = decisions(game, {}, 20)
    yield [start(interface, env) for interface, env in others["unstarted"].items()]
    yield [getattr(others["step"], field) for field in BATCH_FIELDS]
    yield others["replay"].positions(), list(others["replay"].pages())
    yield [policy.act(seen, masks) for policy in others["policies"]], others["wrapped"](seen, masks)
    yield [result.rows() for result in others["results"]]
    yield [constructor(num_players=3).possible_agents for constructor in others["constructors"]]
    yield [name for name, found in others["names"].items() if found is getattr(library, name)]


def public_callables():
    from turkeypigs_env import openspiel, sb3

    modules = library, sb3, openspiel
    found = {name: getattr(module, name) for module in modules for name in module.__all__}
    for game in GAMES:
        found |= {f"{game}_v0.{name}": getattr(MODULES[game], name) for name in ("env", "raw_env")}
        found[f"{game}_v0.parallel_env"] = MODULES[game].parallel_env
    classes = {name: each for name, each in found.items() if isinstance(each, type)}
    classes |= {interface: type(make(interface, TURKEY)) for interface in INTERFACES}
    found |= {interface: classes[interface] for interface in ("gymnasium", "vector", "sb3")}
    for owner, kind in classes.items():
        for name, method in inspect.getmembers(kind, inspect.isroutine):
            if name[0] != "_" and str(getattr(method, "__module__", "")).startswith("turkeypigs"):
                found[f"{owner}.{name}"] = method
    return {name: each for name, each in found.items() if callable(each)}


def parameters(function):
    listed = inspect.signature(function).parameters.values()
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in listed
    ]


def flags():
    (commands,) = (action.choices for action in _parser()._actions if action.choices)
    return {
        f"{command} {name}": [action.nargs, action.default, action.const]
        for command, parser in commands.items()
        for action in parser._actions
        for name in action.option_strings or [action.dest]
    }
