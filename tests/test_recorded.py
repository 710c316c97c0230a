"""Recorded behaviour and generated docs. After a deliberate change, rewrite them with

    TURKEYPIGS_REWRITE=1 pytest tests/test_recorded.py

and read the diff. A change to observations or actions needs a new environment version instead,
and the files in tests/stored are never rewritten: every later version must open them.
"""

import hashlib
import itertools
import os
import re
import shutil

import nbformat
import pytest
from api_reference import reference
from testkit import PIGS, ROOT, TURKEY, VARIANTS, aec, is_over, overlap

from turkeypigs_env import (
    action_name,
    evaluate,
    load_policy,
    load_position,
    load_replay,
    load_rules,
    train,
)
from turkeypigs_env.arena.folder import load_results
from turkeypigs_env.display.by_game import get_text
from turkeypigs_env.games import get_game

STORED = ROOT / "tests/stored"


def assert_recorded(path, text):
    if os.environ.get("TURKEYPIGS_REWRITE"):
        path.write_text(text)
    assert path.read_text() == text


@pytest.mark.parametrize("varied", [False, True], ids=["default", "variant"])
def test_playthrough(game, varied):
    options = {"num_players": 3} | (VARIANTS[game] if varied else {})
    env, digest = aec(game, 1, **options), hashlib.sha256()
    specs = ("heuristic", "search(budget=100)", "heuristic(maverick)")
    policies = [load_policy(spec, game, seed=0, **options) for spec in specs]
    while not is_over(env):
        seen = env.last()[0]
        digest.update(seen["observation"].tobytes() + seen["action_mask"].tobytes())
        env.step(policies[env.agents.index(env.agent_selection)].act(*seen.values()))
    text, replay = get_text(get_game(game)), env.replay()
    lines = [sentence for g, events in replay.scenes() for sentence in text.narrate(g, events)]
    lines += ["", text.table(replay.last_state()[0], with_news=False), ""]
    lines += [f"actions: {replay.actions}", f"observations: {digest.hexdigest()}", ""]
    name = f"{game}_{'variant' if varied else 'default'}.txt"
    assert_recorded(ROOT / "tests/playthroughs" / name, "\n".join(lines))


def action_table(game):
    def family(action):
        if game == PIGS and (action < 31 or 42 <= action < 66):
            return "reroll" if action < 31 else "house"
        return action

    meanings = {
        "reroll": "keep the dice whose bits are set (bit 0 is the first die), and reroll the rest",
        "house": "house 0 to 23: the acting seat's, oldest first, then the others' clockwise",
    }
    rows = ["| action | meaning |", "|---|---|"]
    for key, (first, *rest) in itertools.groupby(range(get_game(game).num_actions), family):
        numbers = f"{first} to {rest[-1]}" if rest else first
        rows.append(f"| {numbers} | {meanings.get(key) or action_name(game, first)} |")
    return rows


def layout_table(layout):
    rows = ["| slice | name | shape | divided by | meaning |", "|---|---|---|---|---|"]
    for part in layout.parts:
        at, shape = layout.slices[part.name], " x ".join(map(str, part.shape)) or "scalar"
        unit = "" if part.unit == 1 else part.unit
        rows.append(f"| {at.start}:{at.stop} | `{part.name}` | {shape} | {unit} | {part.meaning} |")
    return rows


def test_the_docs_tables_match_the_code(game):
    page, observer = ROOT / f"docs/{game}.md", get_game(game).observer
    text = page.read_text()
    for name, rows in [
        ("actions", action_table(game)),
        ("observation", layout_table(observer.OBSERVATION)),
        ("moves", layout_table(get_game(game).moves.MOVES)),
        ("compact", layout_table(get_game(game).compact.COMPACT)),
        ("secrets", layout_table(observer.SECRETS)),
    ]:
        table = "\n".join([f"<!-- {name} -->", *rows, "<!-- end -->"])
        text, found = re.subn(f"<!-- {name} -->.*?<!-- end -->", table, text, flags=re.DOTALL)
        assert found == 1
    assert_recorded(page, text)


def test_the_api_reference_matches_the_docstrings():
    page, mark = ROOT / "docs/api.md", "<!-- generated from the docstrings -->"
    assert_recorded(page, f"{page.read_text().partition(mark)[0]}{mark}\n\n{reference()}\n")


def test_the_notebook_matches_the_tutorial():
    parts = re.split(r"```python\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), flags=re.S)
    kinds = itertools.cycle([nbformat.v4.new_markdown_cell, nbformat.v4.new_code_cell])
    cells = [next(kinds)(part.strip(), id=f"cell-{n}") for n, part in enumerate(parts)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    assert_recorded(ROOT / "docs/tutorial.ipynb", nbformat.writes(notebook) + "\n")


def test_stored_games_open(game):
    replay = load_replay(STORED / f"{game}_replay_0.json")
    position = load_position(STORED / f"{game}_position_0.json")
    assert replay.positions()[20] == position
    assert replay.positions()[-1]["phase"] == "over"
    options = load_rules(STORED / f"{game}_rules_0.toml", game)
    assert aec(game, position=position, **options).snapshot() == position


def test_stored_policies_results_and_checkpoints_open():
    saved = load_results(STORED / "results_0.json")
    again = evaluate(TURKEY, STORED / "run_0", saved["opponents"], saved["games"], saved["seed"])
    assert overlap(again.interval, saved["interval"])
    shutil.copytree(STORED / "run_0", "run")
    resumed = train(TURKEY, out="run", resume=True, steps=36_000, verdict_games=4)
    assert resumed.curve[-2].steps >= 30_000
