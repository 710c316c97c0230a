"""Everything public has explicit, typed keywords, and a docstring whose example runs."""

import doctest
import inspect
import json
from dataclasses import fields, is_dataclass
from pathlib import Path

import gymnasium
import pyspiel
import pytest
from api_reference import DOCUMENTED, arguments, is_result
from testkit import MODULES, ROOT, TURKEY

import turkeypigs_env as library
from turkeypigs_env import openspiel, sb3
from turkeypigs_env.envs.single import GameEnv
from turkeypigs_env.envs.vector import GameVectorEnv
from turkeypigs_env.selfplay.recipe import HYPERPARAMETERS, Hyperparameters

EXPORTED = {
    name: getattr(module, name) for module in (library, sb3, openspiel) for name in module.__all__
}
CALLED = [thing for thing in DOCUMENTED if not is_result(thing)]
RESULTS = [thing for thing in DOCUMENTED if is_dataclass(thing) and is_result(thing)]
RESULTS.remove(Hyperparameters)


def by_name(thing):
    return thing.__name__


def documented_names(thing):
    return sorted(name for each in arguments(thing) for name in each.arg_name.split(", "))


def test_the_reference_has_all_that_is_exported():
    assert [
        name for name, each in EXPORTED.items() if callable(each) and each not in DOCUMENTED
    ] == []


@pytest.mark.parametrize("thing", CALLED, ids=by_name)
def test_every_argument_is_named_typed_and_documented(thing):
    parameters = inspect.signature(thing).parameters.values()
    assert documented_names(thing) == sorted(each.name for each in parameters)
    assert [each.name for each in parameters if each.annotation is each.empty] == []
    assert {each.name for each in parameters if each.kind is each.VAR_KEYWORD} <= {"options"}


@pytest.mark.parametrize("thing", RESULTS, ids=by_name)
def test_every_field_of_a_result_is_documented(thing):
    public = [f.name for f in fields(thing) if f.name[0] != "_"]
    public += ["records"] * hasattr(thing, "keep_records")
    assert documented_names(thing) == sorted(public)


@pytest.mark.parametrize("thing", [*CALLED, library.BatchStep], ids=by_name)
def test_the_example_runs(thing):
    names = EXPORTED | {"gymnasium": gymnasium, "json": json, "Path": Path}
    names |= {"openspiel": openspiel, "pyspiel": pyspiel}
    example = doctest.DocTestParser().get_doctest(
        inspect.getdoc(thing), names, thing.__name__, None, 0
    )
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted > 0 == outcome.failed


def test_every_keyword_that_the_release_took_is_explicit():
    callables = EXPORTED | {"gymnasium": GameEnv, "vector": GameVectorEnv}
    callables |= {f"{TURKEY}_v0.{n}": getattr(MODULES[TURKEY], n) for n in ("env", "parallel_env")}
    refused = {"exploit": {"league", "rival", "self_share", "past_share"}}
    for name, keywords in json.loads(
        (ROOT / "tests/stored/a09fc59/keywords.json").read_text()
    ).items():
        hidden = set(keywords) - inspect.signature(callables[name]).parameters.keys()
        assert hidden == {"scoring", *refused.get(name, ())}, name


def test_train_and_train_seeds_take_every_hyperparameter():
    for function in (library.train, library.train_seeds):
        assert inspect.signature(function).parameters.keys() >= set(HYPERPARAMETERS)
