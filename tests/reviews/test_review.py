"""`review`, a player's habits, and what the terminal game teaches."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from testkit import (
    PIGS,
    TURKEY,
    VARIANTS,
    advanced,
    aec,
    cards,
    house,
    is_over,
    legal,
    pigs_position,
    play,
    turkey_position,
    write_files,
)

from turkeypigs_env import evaluate, load_policy, load_position, load_replay, review, review_habits
from turkeypigs_env.cli.main import main
from turkeypigs_env.games.pigs.state import BUY, END_TURN, TILES
from turkeypigs_env.games.recording import Forfeit
from turkeypigs_env.games.turkey.state import DIET_CARD
from turkeypigs_env.reviews import one_game


def test_every_move_is_judged_and_the_figures_add_up(game):
    env = advanced(aec(game, num_players=3, **VARIANTS[game]))
    replay = env.replay()
    replay.save("game.json")
    found = review("game.json")
    assert [move.action for move in found.moves] == replay.actions
    assert [move.position for move in found.moves] == replay.positions()[:-1]
    for move in found.moves:
        assert move.cost == max(move.values.values()) - move.values[move.action]
        assert move.values[move.best] == max(move.values.values())
    assert sum(found.mistakes) == pytest.approx(sum(move.cost for move in found.moves))
    assert found.chances[0].sum() == pytest.approx(1, abs=0.2)
    assert set(found.chances[-1]) <= {0, 1 / 3, 1 / 2, 1}
    assert found.worst(1)[0].cost == max(move.cost for move in found.moves)
    assert {move.seat for move in found.worst(seat=1)} == {1}
    assert review(replay).moves == found.moves


def test_random_moves_cost_far_more_than_a_good_players_own(game):
    good, random, costs = (
        load_policy("pretrained", game, seed=0),
        np.random.default_rng(0),
        [[], []],
    )
    for seed in range(4):
        env, slipped = aec(game, seed), []
        while not is_over(env):
            slipped.append(random.random() < 0.2)
            env.step(
                random.choice(legal(env)) if slipped[-1] else good.act(*env.last()[0].values())
            )
        for move, is_slip in zip(review(env.replay()).moves, slipped, strict=True):
            costs[is_slip].append(move.cost)
    assert np.mean(costs[True]) > 2 * np.mean(costs[False])


def test_a_secret_choice_is_judged_before_the_reveal_and_without_the_deck():
    coops = [cards(corn=4), cards(corn=3), *[cards(sugar=1)] * 3]
    position = turkey_position(
        [cards(corn=1, beer=1)] * 4, phase="choose", diet="beer", coops=coops, fat=[0, 0, 0, 9]
    )
    reviews = []
    for others, deck in (([1, 2, 3], [1, 0]), ([0, 0, 3], [0, 1])):
        feed = [["cake", "sugar"][card] for card in deck]
        env = aec(TURKEY, position=position | {"deck": ["thanksgiving", *feed]})
        play(env, *others[:2], 0, others[2])
        reviews.append(review(env.replay()))
    alone, crowded = reviews
    assert alone.moves[2].values == crowded.moves[2].values
    assert alone.luck[2] > crowded.luck[2] + 0.2
    assert not alone.luck_by_move[:3].any()


def test_a_thrown_win_costs_it_and_is_no_luck():
    houses = [[house("wood")], [house("straw", roof="straw")]]
    position = pigs_position(
        "wolf door door roof roof", houses, {"brick_door": []}, phase="build", rolls=3
    )
    env = aec(PIGS, position=position, num_players=2)
    env.step(BUY + TILES.index("straw_door"))
    while not is_over(env):
        env.step(END_TURN if END_TURN in legal(env) else legal(env)[0])
    found = review(env.replay())
    assert found.mistakes == (1, 0)
    assert found.luck == (0, 0)
    assert found.worst()[0].best_name == "buy a straw roof"


def test_a_game_that_is_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(one_game, "MAX_MOVES", 10)
    with pytest.raises(ValueError, match="has 11 moves; a review holds at most 10"):
        review(advanced(aec(PIGS), 11).replay())


def always_diets(_observations, masks):
    return np.where(masks[:, DIET_CARD], DIET_CARD, masks.argmax(axis=1))


def test_habits_name_the_fault_and_give_positions_that_load(capsys):
    evaluate(TURKEY, always_diets, games=4, out="run", replays=4)
    habits = review_habits("run")
    assert (habits.games, habits.kinds[0].kind) == (4, "diets when it should eat")
    assert habits.player.endswith("always_diets")
    path, worst = habits.kinds[0].examples[0]
    assert review(path).moves[worst.number] == worst
    assert review_habits("run/replays", " HEURISTIC").games == 12

    def save():
        assert main(["review", "run", "--out", "worst", "--worst", "1"]) == 0
        return next(line for line in capsys.readouterr().out.splitlines() if "--position" in line)

    first = save()
    assert save() == first
    (saved,) = Path("worst").iterdir()
    saved.write_text("now the user's")
    second = save()
    assert saved.read_text() == "now the user's"
    assert first != second
    *_, file, _, seat = shlex.split(second)
    assert (load_position(file), int(seat)) == (worst.position, worst.seat)
    assert aec(TURKEY, position=load_position(file)).agent_selection == f"player_{seat}"


def test_a_folder_that_leaves_a_doubt_says_so():
    with pytest.raises(ValueError, match="is not a folder"):
        review_habits("games")
    write_files({"games/notes.json": "{}"})
    with pytest.raises(ValueError, match="holds no replays"):
        review_habits("games")
    replay = advanced(aec(PIGS, num_players=2), 6).replay()
    replay.save("games/pigs.json")
    with pytest.raises(ValueError, match="give a seat"):
        review_habits("games")
    replay.players = ["a", "b"]
    replay.save("games/pigs.json")
    for player in (None, "c"):
        with pytest.raises(ValueError, match="'a' and 'b'"):
            review_habits("games", player)
    aec(TURKEY).replay().save("games/turkey.json")
    with pytest.raises(ValueError, match="several games"):
        review_habits("games", 0)
    assert sum(review_habits("games", seat, game="pigs").decisions for seat in (0, 1)) == 6
    write_files({"games/bad.json": '{"actions": [1]}'})
    with pytest.raises(ValueError, match=r"bad\.json"):
        review_habits("games", 0)


def test_the_command_lists_each_move_or_one_seats_worst(game, capsys):
    advanced(aec(game), 30).replay().save("game.json")

    def moves_listed(*flags):
        assert main(["review", "game.json", *flags]) == 0
        rows = map(str.split, capsys.readouterr().out.splitlines())
        return [int(row[0]) for row in rows if row and row[0].isdigit()]

    assert moves_listed() == list(range(30))
    worst = review("game.json").worst(2, seat=1)
    assert moves_listed("--seat=1", "--worst=2") == [move.number for move in worst]
    assert main(["review", "game.json", "--seat=4"]) == 2


def typed_into_play(monkeypatch, capsys, answers, *arguments):
    answers = iter(answers)
    monkeypatch.setattr("builtins.input", lambda _prompt: next(answers))
    assert main(["play", *arguments, "--seed=1", "--against=heuristic", "--save=game.json"]) == 0
    return capsys.readouterr().out


def test_a_hint_gives_moves_that_can_be_typed(game, monkeypatch, capsys):
    shown = typed_into_play(monkeypatch, capsys, ["hint", "quit"], game)
    hints = [line for line in shown.splitlines() if "%  " in line]
    chances = [float(line.split("%")[0]) for line in hints]
    assert len(hints) == 4
    assert chances == sorted(chances, reverse=True)
    Path("game.json").unlink()
    typed_into_play(monkeypatch, capsys, [hints[0].split("%  ")[1].split("  ")[0], "quit"], game)
    assert review("game.json").moves[0].cost == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["pigs"], ["1 for each flowerpot", "(dice 1 to 3 carry a wolf"]),
        (["pigs", "--bonus-cards", "--players=2"], ["the tallest house", "when 2 stacks"]),
        (["turkey"], ["of a kind scores 0, 1, 3, 6"]),
        (
            ["turkey", '--scoring={"beer": [0, 7], "most": {"cake": 5}}'],
            ["beer scores 0, 7, 7", "cake gets 5"],
        ),
    ],
)
def test_help_gives_the_rules_in_force(arguments, words, monkeypatch, capsys):
    shown = " ".join(typed_into_play(monkeypatch, capsys, ["help", "quit"], *arguments).split())
    assert [each for each in words if each not in shown] == []


def test_the_end_of_a_game_offers_its_review(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    position = turkey_position([cards(corn=2)] * 4, phase="choose", diet="beer")
    position["coops"] = [cards(corn=1), *[cards(sugar=1)] * 4]
    position |= {"deck": ["thanksgiving"], "fat": [0, 0, 1, 0]}
    write_files({"last.json": json.dumps(position)})
    shown = typed_into_play(monkeypatch, capsys, ["diet", "y"], "turkey", "--position=last.json")
    assert "turkeypigs review game.json --seat 0" in shown
    assert review(load_replay("game.json")).worst(seat=0)[0].best_name in shown.split("better")[1]


@pytest.mark.parametrize("move", [0, 20, None])
def test_a_seat_that_forfeited_wins_nothing_and_answers_for_no_stand_in(game, move, capsys):
    replay = advanced(aec(game)).replay()
    plain = review(replay)
    seat = int(plain.chances[-1].argmax())
    replay.players = ["bot (forfeited)" if other == seat else "rival" for other in range(4)]
    if move is not None:  # Otherwise it is as 0.1.0 wrote it, with nothing but the name.
        replay.forfeits = (Forfeit(seat, move),)
    replay.save("games/game.json")
    assert json.loads(Path("games/game.json").read_text())["format"] == (move is not None)
    assert load_replay("games/game.json").forfeits == ((seat, move),)

    found = review("games/game.json")
    own = [each for each in plain.moves[: move or 0] if each.seat == seat]
    assert found.mistakes[seat] == pytest.approx(sum(each.cost for each in own))
    assert not found.chances[move:, seat].any()
    assert np.delete(found.mistakes, seat).tolist() == np.delete(plain.mistakes, seat).tolist()
    assert review_habits("games", seat).decisions == len(own)
    for command in ("replay", "review"):
        assert main([command, "games/game.json"]) == 0
        printed = capsys.readouterr().out
        assert ("scores 0 and cannot win" in printed, "Winner" in printed) == (True, False)


@pytest.mark.parametrize(
    "forfeit", [{"seat": 4, "move": 0}, {"seat": 0, "move": 1}, {"seat": 0}, 3]
)
def test_a_damaged_forfeit_is_refused(forfeit):
    data = aec(TURKEY).replay().to_data() | {"format": 1, "forfeits": [forfeit]}
    Path("game.json").write_text(json.dumps(data))
    with pytest.raises(ValueError, match="a forfeit"):
        load_replay("game.json")


def test_long_names_stay_apart():
    replay = aec(TURKEY).replay()
    replay.players = [f"runs/ppo_seed{seed}/best_model.py" for seed in (1, 2, 2)] + ["x" * 99]
    names = [name[3:] for name in review(replay).players]
    assert names == [*replay.players[:3], "xxxxxxxxx...xxxxxxxxxxxx"]
