import builtins
import json
import re
from pathlib import Path

import pytest
from PIL import Image
from testkit import PIGS, TURKEY, VARIANTS, advanced, aec, house, legal, pigs_position, wander

from turkeypigs_env import evaluate, load_replay
from turkeypigs_env.cli.main import main
from turkeypigs_env.display import pigs_text


@pytest.fixture
def command(capsys, monkeypatch):
    """Runs a command. `typed` has lines or exceptions; None follows the last hint."""

    def run(*arguments, typed=(), status=0):
        lines, shown = iter(typed), []

        def answer(_prompt):
            shown.append("".join(capsys.readouterr()))
            line = next(lines, EOFError)
            if isinstance(line, type):
                raise line
            return re.search("Type: (.*)", shown[-1])[1] if line is None else line

        monkeypatch.setattr(builtins, "input", answer)
        assert main(list(map(str, arguments))) == status
        return "".join([*shown, *capsys.readouterr()])

    return run


def test_a_time_is_printed_in_ascii(command):
    printed = command("evaluate", "pigs", "random", "--games=400", "--workers=1")
    assert re.search(r"\d [um]s a decision", printed)


def test_evaluate_prints_the_arenas_figures_with_flags_over_the_rules_file(command):
    Path("rules.toml").write_text("bonus_cards = true\nsplit_dice = true\nnum_players = 5")
    flags = [
        "--games=90",
        "--players=3",
        "--seed=2",
        "--workers=1",
        "--rules=rules.toml",
        "--no-split-dice",
    ]
    printed = command(
        "evaluate", "Three-Little-Pigs", "heuristic", "--against=random", *flags, "--out=out"
    )
    result = evaluate(PIGS, "heuristic", "random", 90, 2, num_players=3, bonus_cards=True)
    assert re.search(rf"all +{result.win_share:.3f} +{result.interval[0]:.3f} to", printed)
    assert json.loads(Path("out/results.json").read_text())["options"] == result.options


def test_a_tournament_of_a_policy_in_the_working_folder(command):
    Path("my_first_bot.py").write_text(
        "def play(observation, mask):\n    return mask.argmax(axis=-1)"
    )
    printed = command(
        "tournament", "turkey", "my_first_bot:play", "random", "random", "--games=80", "--workers=2"
    )
    assert "my_first_bot:play" in printed
    assert re.search(r"2\. random #2 .* 1, 3\s*\n", printed)  # The ranks that it is close to.


def test_a_failing_policy_leaves_its_position(command):
    Path("my_broken_bot.py").write_text(
        "def play(observation, mask):\n    raise OSError('[red]\\x1b[2J')"
    )
    printed = command("evaluate", "pigs", "my_broken_bot:play", "--workers=1", status=1)
    assert "my_broken_bot:play" in printed
    assert "[red]\\x1b[2J" in printed
    assert "Player 3: 0 points" in command("replay", "failed_position.json")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["evaluate", "turkey", "random", "--bonus-cards"], "unknown key 'bonus_cards'"),
        (["evaluate", "turkey", "random", "--split-dice"], "error: --split-dice: "),
        (["play", "pigs", "--max-turns=0"], "error: --max-turns must be an integer from 1"),
        (["play", "turkey", '--scoring={"corn": []}'], "error: --scoring: scoring.corn must"),
        (["train", "turkey", "--players=3,9"], "error: --players must be an integer from 3"),
        (["evaluate", "pigs", "random", "--players=6"], "--players must be an integer from 2 to 5"),
        (["evaluate", "pigs", "random", "--rules=none.toml"], "cannot read none.toml"),
        (["train", "pigs", "--steps=1", "--minutes=1"], "not both"),
        (["play", "pigs", "--against", "random", "random", "--players=5"], "1 or 4 policies"),
        (["benchmark", "random", "--bonus-cards"], "bonus_cards"),
    ],
)
def test_a_mistake_is_one_line(command, arguments, reason):
    last_line = command(*arguments, status=2).splitlines()[-1]
    assert last_line.startswith("error: ")
    assert reason in last_line


@pytest.mark.slow
def test_train_and_exploit(command):
    tiny = [
        "--steps=2000",
        "--num-games=32",
        "--rollout-steps=1024",
        "--width=16",
        "--verdict-games=40",
    ]
    assert "verdict" in command("train", "turkey", "--players=3,4", *tiny)
    assert "lower bound" in command("exploit", "turkey", f"runs/{TURKEY}", *tiny)
    assert "standard deviation" in command("train", "pigs", "--seeds=2", "--workers=1", *tiny)


@pytest.mark.filterwarnings("ignore:pretrained was trained")
@pytest.mark.parametrize("varied", [False, True])
def test_a_game_played_by_its_hints_is_the_same_when_interrupted(command, game, varied):
    options = ["--seed=3", "--seat=1"]
    for key, value in VARIANTS[game].items() if varied else ():
        flag = f"--{key.replace('_', '-')}"
        options += (
            [flag]
            if value is True
            else [flag, value if isinstance(value, str) else json.dumps(value)]
        )
    printed = command("play", game, *options, "--save=whole.json", typed=["hint", None] * 200)
    assert "Watch it again" in printed
    assert "not a legal move" not in printed
    assert "--resume" in command(
        "play", game, *options, typed=["hint", None] * 3 + [KeyboardInterrupt]
    )
    assert "--resume" in command("play", game, "--resume", typed=["hint", None] * 3)
    command("play", game, "--resume", f"{game}.json", typed=["hint", None] * 200)
    assert load_replay(f"{game}.json").to_data() == load_replay("whole.json").to_data()


@pytest.mark.parametrize(
    ("typed", "action"),
    [
        ("Keep  DOOR, door", 0b11001),
        ("keep doors", 0b11001),
        ("r 32", 0b11001),
        ("reroll all", 1),
        ("buy straw_door", 34),
        ("pass", 31),
    ],
)
def test_moves_are_typed_in_words_and_a_slip_is_asked_again(command, typed, action):
    position = pigs_position("wolf roof window door door", [[house("wood")], []])
    Path("start.json").write_text(json.dumps(position))
    printed = command(
        "play", "pigs", "--position=start.json", typed=["reroll 1", "34", "straw dor", typed]
    )
    assert printed.count("is not a legal move") == 3
    assert "Did you mean 'straw door'?" in printed
    assert load_replay(f"{PIGS}.json").actions[0] == action


def test_a_saved_game_is_not_replaced_and_loads_no_code(command):
    command("play", "turkey", "--against=testkit:last_legal")
    command("play", "turkey")
    assert {path.name for path in Path().iterdir()} == {f"{TURKEY}.json", f"{TURKEY}_2.json"}
    assert "exists" in command("play", "turkey", f"--save={TURKEY}.json", status=1)
    assert "--against" in command("play", "turkey", "--resume", f"{TURKEY}.json", status=2)


def test_a_saved_game_goes_on_from_another_seat_against_the_same_opponents(command):
    command("play", "turkey", "--against", "random", "heuristic", "--save=game.json")
    command("play", "turkey", "--resume=game.json", "--seat=1")
    assert load_replay("game.json").players == ["heuristic", "you", "random"]


def test_replay_prints_or_writes_a_gif(command, game):
    advanced(aec(game)).replay().save("game.json")
    assert re.search(r"Winners?: .*points?\.\n$", command("replay", "game.json"))
    advanced(aec(game), 6).replay().save("game.json")
    command("replay", "game.json", "--gif=game.gif")
    assert Image.open("game.gif").n_frames > 1


def test_a_model_of_the_mode_moves_plays_and_gives_hints(command):
    from sb3_contrib import MaskablePPO

    from turkeypigs_env import make_sb3_vec_env
    from turkeypigs_env.sb3 import MovePolicy

    env = make_sb3_vec_env(TURKEY, 8, observation="moves")
    MaskablePPO(MovePolicy, env, n_steps=8).save("model.zip")
    flags = ["--seed=3", "--against=model.zip", "--hint=model.zip"]
    assert "Watch it again" in command("play", TURKEY, *flags, typed=["hint", None] * 200)


def test_a_hint_needs_a_policy(command):
    assert "--hint needs a policy" in command("play", "pigs", "--hint=you", status=2)


def test_every_reroll_that_the_menu_suggests_is_legal():
    env, menus = aec(PIGS), 0
    for _ in wander(env, steps=150):
        g, actions = env._live.games[0], legal(env)
        allowed = {typed for action in actions for typed in pigs_text.commands(g, action)}
        for typed, meaning in pigs_text.menu(g, actions):
            assert {typed, *re.findall("`(.*?)`", meaning)} - {""} <= allowed  # "" heads a note.
            menus += typed.startswith("keep")
    assert menus > 50
