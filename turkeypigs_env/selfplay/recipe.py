"""The hyperparameters and the recipe: everything that defines a training run."""

from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from turkeypigs_env.games import get_game
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.opponents import DEFAULT_LEAGUE, league_member, read_pool
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.policies.population import half_named, pool_name
from turkeypigs_env.specs import load_isolated
from turkeypigs_env.support import checks

DEFAULT_STEPS = 8_000_000
_MAX_MINUTES = 1e6
_OWN_KEYWORDS = ("num_players", "steps", "minutes", "seed", "start", "league", "rival")
RUN_KEYWORDS = ("out", "resume", "overwrite", "threads", "progress", "verdict_games")


def _setting(default: Any, low: float, high: float, meaning: str) -> Any:
    return field(default=default, metadata={"low": low, "high": high, "meaning": meaning})


@dataclass(frozen=True)
class Hyperparameters:
    """Keywords of `train`, `train_seeds` and `exploit`, and flags of their commands."""

    learning_rate: float = _setting(2e-3, 1e-7, 1, "Adam's step size; it falls to a twentieth")
    ent_coef: float = _setting(0.02, 0, 10, "entropy bonus at the start")
    final_ent_coef: float = _setting(0.005, 0, 10, "entropy bonus at the end")
    gamma: float = _setting(1.0, 0, 1, "discount")
    gae_lambda: float = _setting(0.6, 0, 1, "lambda of the advantage estimate")
    clip_range: float = _setting(0.2, 0.001, 10, "PPO's clipping")
    vf_coef: float = _setting(2.0, 0, 100, "weight of the value loss")
    n_epochs: int = _setting(1, 1, 100, "passes over each rollout")
    batch_size: int = _setting(2048, 16, 2**20, "decisions in a minibatch")
    rollout_steps: int = _setting(32768, 256, 2**22, "learner's decisions in a rollout")
    num_games: int = _setting(1024, 8, 2**16, "games played side by side")
    width: int = _setting(96, 8, 1024, "units in the network's trunk")
    self_share: float = _setting(0.4, 0, 1, "share of the other seats that the learner takes too")
    past_share: float = _setting(0.1, 0, 1, "share of the other seats that past selves take")
    temperature: float = _setting(0.25, 0, 100, "how freely the exported policy samples")

    def __post_init__(self) -> None:
        for setting in fields(self):
            check = checks.integer if setting.type is int else checks.number
            low, high = setting.metadata["low"], setting.metadata["high"]
            value = check(getattr(self, setting.name), setting.name, low, high)
            object.__setattr__(self, setting.name, value)
        if self.self_share + self.past_share > 1:
            raise ValueError("self_share and past_share must add up to at most 1")
        if self.rollout_steps < 8 * self.num_games:
            raise ValueError(
                "rollout_steps must be at least 8 times num_games, "
                "as each seat's last decision in a rollout is not learnt from"
            )


HYPERPARAMETERS = tuple(setting.name for setting in fields(Hyperparameters))


@dataclass(frozen=True)
class Recipe:
    game: str
    num_players: list[int]  # Games are split evenly among these; repeat a count to favour it.
    options: dict[str, Any]
    steps: int | None
    minutes: float | None
    seed: int
    start: str | None
    league: list[list[Any]]  # Names and weights.
    rival: str  # Whom the learning curve is measured against.
    settings: Hyperparameters
    loaded: dict[str, Policy] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def from_keywords(cls, game: str, given: dict[str, Any]) -> "Recipe":
        defaults = get_game(game).options.DEFAULTS
        checks.mapping(given, "train", (*_OWN_KEYWORDS, *RUN_KEYWORDS, *HYPERPARAMETERS, *defaults))
        options = {key: given[key] for key in defaults if key in given}
        counts = given.get("num_players", DEFAULT_PLAYERS)
        counts = (
            [counts] if checks.is_integer(counts) else checks.items(counts, "num_players", 1, 8)
        )
        setups = [Setup(game, {**options, "num_players": count}) for count in counts]
        loaded: dict[str, Policy] = {}

        def name_of(spec: Any) -> str:
            if isinstance(spec, str) and spec.strip() in loaded:
                return spec.strip()
            policy = league_member(setups[0], spec, load_isolated)
            if not isinstance(spec, str) and policy.name in loaded:
                policy.name = f"{policy.name} #{len(loaded)}"
            return loaded.setdefault(policy.name, policy).name

        league = read_pool(given.get("league", DEFAULT_LEAGUE), "league", setups[0].game)
        names = [name_of(spec) for spec, _ in league]
        rival = given.get("rival", "heuristic")
        if half := half_named(setups[0].game, rival):
            rival = pool_name(setups[0].game, [name_of(spec) for spec in half])
        else:
            rival = names[0] if rival is league[0][0] else name_of(rival)
        return cls(
            game=setups[0].game.name,
            num_players=[setup.num_players for setup in setups],
            options=setups[0].options,
            **_length(given),
            seed=checks.integer(given.get("seed", 0), "seed", 0, 2**63 - 1),
            start=name_of(given["start"]) if "start" in given else None,
            league=[[name, weight] for name, (_, weight) in zip(names, league, strict=True)],
            rival=rival,
            settings=Hyperparameters(
                **{key: given[key] for key in HYPERPARAMETERS if key in given}
            ),
            loaded=loaded,
        )

    @classmethod
    def resumed(cls, game: str, saved: dict[str, Any], given: dict[str, Any]) -> "Recipe":
        """Rebuild a saved recipe in order to resume. Only `steps` or `minutes` may change."""
        if saved["game"] != get_game(game).name:
            raise ValueError(f"that run is of {saved['game']}, not {game}")
        keywords = cls.continued_keywords(saved, given)
        keywords.pop("start", None)  # The checkpoint has the weights, and the file may be gone.
        recipe = replace(cls.from_keywords(game, keywords), start=saved["start"])
        for key, value in recipe.to_data().items():
            if key not in ("steps", "minutes") and value != saved.get(key, value):
                raise ValueError(
                    f"that run has {key}={checks.shown(saved[key])}, and resuming cannot change "
                    f"it to {checks.shown(value)}; start a new run from its policy instead"
                )
        return recipe

    @staticmethod
    def check_saved(saved: Any) -> None:
        """Check a saved recipe's keys and names. `from_keywords` checks the other values later."""
        defaults = get_game(checks.typed(saved, "its recipe", dict)["game"]).options.DEFAULTS
        known = ("game", *_OWN_KEYWORDS, *HYPERPARAMETERS, *defaults)
        checks.mapping(saved, "its recipe", known, (*_OWN_KEYWORDS, "width"))
        checks.typed(saved["start"] or "", "start", str)
        checks.typed(saved["rival"], "rival", str)

    @staticmethod
    def continued_keywords(saved: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        dropped = ("game", "steps", "minutes") if given.keys() & {"steps", "minutes"} else ("game",)
        return {k: v for k, v in saved.items() if k not in dropped and v is not None} | given

    def to_data(self) -> dict[str, Any]:
        """Return the recipe as plain data: `game`, and the keywords for `train`."""
        own = {key: getattr(self, key) for key in ("game", *_OWN_KEYWORDS)}
        return own | self.options | asdict(self.settings)

    def setups(self) -> list[Setup]:
        return [Setup(self.game, {**self.options, "num_players": n}) for n in self.num_players]

    def rivals(self) -> list[Policy]:
        names = half_named(get_game(self.game), self.rival) or [self.rival]
        return [self.loaded[name] for name in names]

    def opponents(self) -> dict[str, Policy]:
        members = [self.loaded[name] for name, _ in self.league]
        return {each.name: each for each in (*members, *self.rivals())}

    def close(self) -> None:
        """End the processes of the opponents that come from files."""
        for policy in self.loaded.values():
            policy.close()

    def progress(self, steps: int, seconds: float) -> float:
        by_steps = 0.0 if self.steps is None else steps / self.steps
        return min(max(by_steps, 0.0 if self.minutes is None else seconds / 60 / self.minutes), 1.0)


def _length(given: dict[str, Any]) -> dict[str, Any]:
    if "steps" in given and "minutes" in given:
        raise ValueError("give steps or minutes, not both")
    if "minutes" in given:
        minutes = checks.number(given["minutes"], "minutes", 0.001, _MAX_MINUTES)
        return {"steps": None, "minutes": minutes}
    return {"steps": checks.integer(given.get("steps", DEFAULT_STEPS), "steps", 1), "minutes": None}
