"""People's own bots: in files, of one decision, with settings, and when they fail."""

import pickle
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from testkit import PIGS, ROOT, TURKEY, decisions, last_legal, run_python, single, write_files

from turkeypigs_env import GameBatch, PolicyError, evaluate, load_policy, load_rules, one_at_a_time
from turkeypigs_env.specs import read_spec
from turkeypigs_env.support.files import as_argument

FIRST = "def play(seen, masks):\n    return masks.argmax(axis=-1)\n"
CLASS = "class Bot:\n    def act(self, seen, masks):\n        return masks.argmax(axis=-1)\n"
UNLISTED = "from turkeypigs_env import evaluate, one_at_a_time\n"


def plays_first(spec):
    seen, masks = decisions(TURKEY, 4, 5)
    return load_policy(spec, TURKEY).act(seen, masks).tolist() == masks.argmax(axis=1).tolist()


@pytest.mark.parametrize(
    "source",
    [
        FIRST + "def _rate(a, b): ...\ndef main(): ...\nif __name__ == '__main__':\n    1 / 0",
        "\ufefffrom numpy import add\nfrom os.path import join\r\n" + FIRST,
        CLASS,
        CLASS + "bot = Bot()",
        "from __future__ import annotations\nimport dataclasses\n@dataclasses.dataclass\n" + CLASS,
        UNLISTED + FIRST + "bot = one_at_a_time(play)",
        UNLISTED + "@one_at_a_time\n" + CLASS,
    ],
)
def test_a_file_with_one_bot_is_a_spec(source):
    write_files({"my bots/a-1.py": source})
    assert plays_first("my bots/a-1.py")
    assert plays_first(Path("my bots/a-1.py"))
    assert {read_spec(f"my bots/a-1.py{end}").kind for end in ("", ":play", "/.", "()")} == {
        "python"
    }


@pytest.mark.parametrize(
    ("source", "spec", "reason"),
    [
        (FIRST + CLASS, "a.py", "name one: a.py:play, a.py:Bot"),
        ("def main(): ...", "a.py", "no bot of its own"),
        (FIRST, "a.py:plya", "did you mean 'play'"),
        (FIRST, "b.py:play", "no file b.py"),
        ("\nimport missing", "a.py:play", r"'missing' \(in .*a\.py, line 2\)"),
        ("\ndef play(", "a.py", r"SyntaxError.*a\.py, line 2"),
        ("import sys\nsys.exit(3)", "a.py", r"SystemExit: 3 \(in .*a\.py, line 2\)"),
        (CLASS + "    def __init__(self, k):\n        1 / k", "a.py(k=0)", r"a\.py, line 5"),
    ],
)
def test_a_bad_file_says_why(source, spec, reason):
    write_files({"a.py": source})
    with pytest.raises(ValueError, match=reason):
        load_policy(spec, TURKEY)


def test_files_of_one_name_keep_their_own_helpers_and_an_edit_is_seen(monkeypatch):
    write_files({"their_helpers.py": "raise ImportError"})
    monkeypatch.syspath_prepend(Path.cwd())
    bot = "from their_helpers import play as pick\ndef play(s, m):\n    return pick(s, m)"
    last = FIRST.replace("masks.argmax", "masks.cumsum(axis=-1).argmax")
    write_files({"a/bot.py": bot, "a/their_helpers.py": FIRST})
    write_files({"b/bot.py": bot, "b/their_helpers.py": last})
    assert [plays_first(f"{folder}/bot.py:play") for folder in "aba"] == [True, False, True]
    write_files({"b/bot.py": FIRST})
    assert plays_first("b/bot.py:play")


def test_an_environment_with_a_files_bot_opens_in_another_process():
    write_files({"a.py": CLASS})
    env = single(TURKEY, opponents="a.py")
    action = env.reset(seed=0)[1]["action_mask"].argmax()
    Path("env.pkl").write_bytes(pickle.dumps(env))
    code = f"import pickle; print(pickle.load(open('env.pkl', 'rb')).step({action})[0].sum())"
    assert run_python("-c", code).strip() == str(env.step(action)[0].sum())


def test_an_error_in_a_library_points_to_the_bots_own_line():
    write_files({"a.py": "import json\ndef play(seen, masks):\n    return json.loads('{')"})
    with pytest.raises(PolicyError, match=r"JSONDecodeError.*\(in .*a\.py, line 3\)$"):
        evaluate(TURKEY, "a.py", "random", 4)


@pytest.mark.parametrize(
    ("bot", "hint"),
    [
        (lambda seen, mask: 5 if mask[5] else mask.argmax(), "one_at_a_time"),
        (lambda seen, mask: int(mask.argmax()), "one_at_a_time"),
        (lambda seen, mask: (mask.argmax(axis=-1), None), r"\[0\] of the pair"),
    ],
)
def test_a_common_slip_gets_its_cure(bot, hint):
    with pytest.raises(PolicyError, match=hint):
        evaluate(TURKEY, bot, "random", 40)


class Careful:
    def reset(self, seed):
        self.random = np.random.default_rng(seed)

    def act(self, _observation, mask):
        assert mask.ndim == 1
        return self.random.choice(np.flatnonzero(mask))

    def probabilities(self, _observation, mask):
        return mask / mask.sum()


class Decorated(Careful):
    act = one_at_a_time(Careful.act)


class Callable(Careful):
    act, __call__ = None, Careful.act


def test_one_at_a_time_takes_objects_methods_and_classes_and_keeps_their_reset():
    wrapped = [Careful(), Careful().act, Careful, Callable()]
    bots = [Decorated(), *map(one_at_a_time, wrapped)]
    assert len({evaluate(TURKEY, bot, "random", 16).mean_score for bot in bots}) == 1
    seen, masks = decisions(TURKEY, 2, 3)
    chances = load_policy(bots[1], TURKEY).probabilities(seen, masks)
    assert chances == pytest.approx(masks / masks.sum(axis=1, keepdims=True))


def test_a_wrapped_function_in_a_class_is_no_method():
    class Holder:
        act = one_at_a_time(lambda _observation, mask: mask.argmax())

    assert plays_first(Holder)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (r"'runs\new\best.pt'", r"runs\new\best.pt"),
        (r'"C:\Users\x1\007"', r"C:\Users\x1\007"),
        (r"'runs\\new'", r"runs\new"),
        (r"'\\server\new'", r"\\server\new"),
        (r"'\\\\server\\new'", r"\\server\new"),
        (r"r'a\\b\n'", r"a\\b\n"),
        (r"'runs\'", "runs\\"),
        (r"'it\'s'", "it's"),
        (r"['\n', '\x41', 'a\b']", ["\n", "A", r"a\b"]),
    ],
)
def test_backslashes_in_settings(typed, meant):
    code = "class Bot:\n    act = None\n    def __init__(self, path): raise ValueError(ascii(path))"
    write_files({"echo.py": code})
    with pytest.raises(ValueError, match=re.escape(f"ValueError: {meant!a} (in")):
        load_policy(f"echo.py(path={typed})", TURKEY)


@pytest.mark.parametrize("path", ["runs/a.json", "a (1)&b.json", "$a\\%b%", "it's", "-a.json"])
def test_a_path_in_a_suggested_command_stays_one_argument(path):
    (word,) = shlex.split(as_argument(path))
    assert (Path(word), word.startswith("-")) == (Path(path), False)


@pytest.mark.parametrize(
    ("legal", "barred"), [(0, -1e9), (0, -np.inf), (0, 1e9), (1, np.nan), (1, -1), (1, 1e-8)]
)
def test_a_mask_of_other_numbers_is_refused(legal, barred):
    seen, masks = decisions(TURKEY, 2, 1)
    policy = load_policy("random", TURKEY)
    with pytest.raises(ValueError, match="1 for a legal action"):
        policy.act(seen, np.where(masks, legal, barred))
    for same in (masks == 1, masks * 255.0):
        assert np.array_equal(policy.probabilities(seen, same) > 0, masks == 1)


def test_the_short_names_work_in_python():
    assert evaluate("pigs", last_legal, "random", 4) == evaluate(PIGS, last_legal, "random", 4)
    assert GameBatch(" Turkey", 1).setup.game.name == TURKEY
    write_files({"rules.toml": "game = 'pigs'\nsplit_dice = true"})
    assert load_rules("rules.toml", PIGS) == {"split_dice": True}


def test_the_example_bot_wins_some_games():
    example = ROOT / "examples/own_policy.py"
    spec = re.search(r"examples/own_policy\.py:\w+", example.read_text())[0]
    assert evaluate(TURKEY, f"{ROOT}/{spec}", games=400).interval[0] > 0.04


def test_a_bot_in_a_file_gives_its_probabilities():
    code = "class Bot:\n    def act(self, seen, masks): ...\n"
    code += "    def probabilities(self, seen, masks): return masks"
    write_files({"even.py": code})
    seen, masks = decisions(TURKEY, 2, 3)
    expected = masks / masks.sum(axis=1, keepdims=True)
    assert load_policy("even.py", TURKEY).probabilities(seen, masks).tolist() == expected.tolist()
