"""What `make lint` cannot see of the layout: circles, compiled code, and pickles."""

import graphlib
import pickle
import re

import grimp
import pytest
from testkit import ROOT, aec, run_python

from turkeypigs_env import GameBatch, aliases
from turkeypigs_env.envs import live_games
from turkeypigs_env.games import get_game
from turkeypigs_env.jit import cache
from turkeypigs_env.support import machine


def test_no_circle_of_modules_counting_the_packages_own():
    graph = grimp.build_graph("turkeypigs_env", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 100


def test_the_rules_draw_no_chance(game):
    rules = get_game(game).rules
    assert not {"draw", "shuffle", "draws"} & vars(rules).keys()


def test_a_pickle_of_a_later_format_is_refused(game, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(live_games, "PICKLE_FORMAT", live_games.PICKLE_FORMAT + 1)
        data = pickle.dumps(aec(game))
    with pytest.raises(ValueError, match="newer version"):
        pickle.loads(data)


def test_a_released_batch_opens_where_a_new_one_would_be_refused(game, monkeypatch):
    monkeypatch.setattr(machine, "available_bytes", lambda: 10_000)
    monkeypatch.setattr(machine, "_MIN_BYTES_TO_CHECK", 0)
    with pytest.raises(ValueError, match="memory"):
        GameBatch(game, 4)
    stored = ROOT / f"tests/stored/a09fc59/{game}/pickles/batch.pkl"
    assert len(pickle.loads(stored.read_bytes()).state()) == 4


def test_only_the_packages_that_the_cache_watches_hold_compiled_code():
    holders = {
        path.relative_to(ROOT / "turkeypigs_env").parts[0]
        for path in (ROOT / "turkeypigs_env").rglob("*.py")
        if re.search(r"^ *@(jit(_noalias)?|inline|(atomic_)?kernel)$", path.read_text(), re.M)
    }
    assert holders == set(cache.COMPILED_PACKAGES)


def test_the_tests_mirror_the_tree():
    def folders(name, pattern):
        return {path.parent.name for path in (ROOT / name).glob(f"*/{pattern}")}

    tested = folders("tests", "test_*.py") - {"release", "frameworks"}
    assert tested == folders("turkeypigs_env", "__init__.py")


def test_the_architecture_page_names_every_part_and_only_files_that_exist():
    page, package = (ROOT / "docs/architecture.md").read_text(), ROOT / "turkeypigs_env"
    parts = [f"`{path.parent.name}/`" for path in package.glob("*/__init__.py")]
    assert [part for part in parts if part not in page] == []
    paths = (path.replace("GAME", "turkey") for path in re.findall(r"`(\w+/[\w/]+\.\w+)`", page))
    assert [p for p in paths if not ((package / p).exists() or (ROOT / p).exists())] == []


def test_every_module_that_a_pickle_may_name_can_be_imported():
    """Each in a new process, as the packages that need an extra install their own aliases."""
    for moved in (aliases.OF_THE_CORE, aliases.OF_SB3, aliases.OF_OPENSPIEL):
        run_python("-c", "\n".join(f"__import__('turkeypigs_env.{old}')" for old in moved))
