"""Rules, position and replay files, as people save them."""

import json
from pathlib import Path

import pytest
from testkit import PIGS, ROOT, TURKEY, VARIANTS, advanced, aec

from turkeypigs_env import load_position, load_replay, load_rules
from turkeypigs_env.games.setup import Setup

SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf16": lambda text: text.encode("utf-16"),
    "utf16 without bom": lambda text: text.encode("utf-16-be"),
    "utf32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "upper": lambda text: text.upper().replace("NULL", "null").replace("FALSE", "false").encode(),
    "spaces": lambda text: text.replace("\n", " \t\n ").replace(', "', ', " ').encode(),
    "points": lambda text: text.replace(", 0, ", ", 0.0, ").encode(),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
}


def rules_from(text, game=PIGS):
    Path("rules.toml").write_text(text)
    return load_rules("rules.toml", game)


def test_the_sample_rules_are_the_defaults(game):
    sample = load_rules(ROOT / f"examples/rules/{game}.toml", game)
    assert sample.keys() >= Setup(game, {}).options.keys()
    assert Setup(game, sample).keywords == Setup(game, {}).keywords


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_way_of_saving_reads_the_same(game, saving):
    env = advanced(aec(game), 20)
    env.replay().save("replay.json")
    Path("position.json").write_text(json.dumps(env.snapshot()))
    for path, read in [
        (ROOT / f"examples/rules/{game}.toml", lambda path: load_rules(path, game)),
        (Path("position.json"), load_position),
        (Path("replay.json"), lambda path: load_replay(path).to_data()),
    ]:
        Path("variant").write_bytes(SAVINGS[saving](path.read_text()))
        assert read("variant") == read(path)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("bonus_card = true", "did you mean 'bonus_cards'"),
        ("[flowerpots]\nstraw_dor = [0, 0, 0, 0]", "did you mean 'straw_door'"),
        ("max_turns = 5\nMAX_TURNS = 6", "not valid TOML"),
        ("wolf_target = \u201chouse\u201d", "curly quotes"),
        ('game = "happy_turkey_day"', "for the game 'happy_turkey_day'"),
        ("format = 1", "newer version"),
        ('format = "0"', "format must be an integer"),
        ("x = " + "[" * 5000, "nested too deeply"),
        ("#" * 1_000_001, "limit of 1,000,000 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_rules_file_says_why(text, reason):
    with pytest.raises(ValueError, match=f"rules.toml.*{reason}"):
        rules_from(text)


def test_a_scoring_table_from_a_file_is_played():
    options = rules_from("[scoring]\nSugar = [5]\nbeer = [1]", TURKEY)
    assert aec(TURKEY, **options)._live.games[0].points[:4].min() >= 6


def test_a_replay_gives_every_position_of_its_game(game):
    env = aec(
        game,
        3,
        advanced(aec(game, **VARIANTS[game]), 9).snapshot(),
        on_illegal="random",
        **VARIANTS[game],
    )
    with pytest.warns(UserWarning, match="illegal"):
        env.step(env.setup.game.wait)
    advanced(env).replay().save("replay.json")
    assert load_replay("replay.json").positions()[-1] == env.snapshot()
    assert Path("replay.json").stat().st_size < 5000


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"format": 2}, "newer version"),
        ({"actions": [0]}, r"actions\[0\]: action 0 is illegal"),
        ({"actions": [6, 99]}, r"actions\[1\]"),
        ({"chance": 5}, "chance must be"),
        ({"options": {"num_players": 3}}, "num_players is 3"),
        ({"options": 3}, "must be a mapping"),
        ({"playrs": None}, "did you mean 'players'"),
    ],
)
def test_a_bad_replay_says_why(change, reason):
    Path("replay.json").write_text(json.dumps(aec(TURKEY).replay().to_data() | change))
    with pytest.raises(ValueError, match=f"replay.json: .*{reason}"):
        load_replay("replay.json")
