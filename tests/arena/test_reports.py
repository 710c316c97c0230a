"""report.html."""

import json
import re
import shlex
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from testkit import PIGS, TURKEY, VARIANTS, files_in, last_legal, write_files

import turkeypigs_env
from turkeypigs_env import benchmark, compare, evaluate, tournament
from turkeypigs_env.arena.forfeits import Failure
from turkeypigs_env.arena.reports import as_png, report_page
from turkeypigs_env.arena.tournaments import Rating, Tournament
from turkeypigs_env.cli.main import main

AWKWARD = ['<script>"a"</script>', "-{{ 7*7 }} & $HOME's", "Zoë (=1)"]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), set(), []
        self.feed(text)
        self.command = self.texts[self.texts.index("To repeat this run") + 1]

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(dict(attrs))

    def handle_data(self, data):
        self.texts += filter(None, [data.strip()])


def page_in(folder):
    return Page(Path(folder, "report.html").read_text())


def results_in(folder):
    text = Path(folder, "results.json").read_text()
    return json.loads(re.sub(r'("seconds_per_decision"|"run_id"): [\w."-]+', r"\1: 0", text))


def test_names_stay_text_and_the_command_repeats_the_run(game):
    entries = dict(zip(AWKWARD, ["heuristic(style=greedy)", "random", "heuristic"], strict=True))
    result = tournament(
        game, entries, 12, 3, num_players=3, out="first", replays=1, **VARIANTS[game]
    )
    page = page_in("first")
    assert [text for text in page.texts if text in AWKWARD] == [r.policy for r in result.ratings]
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert not page.attributes & {"src", "href"}
    assert all(f"{match.win_share:.3f}" in page.texts for match in result.matches)
    _, command, *words = shlex.split(page.command)
    assert main([command, "--workers=1", *words]) == 0
    assert results_in("repeat") == results_in("first")
    assert page_in("repeat").command == page.command
    assert files_in("repeat/replays") == files_in("first/replays")


def test_a_run_with_objects_is_repeated_in_python():
    result = evaluate(PIGS, last_legal, [("random", 2), "heuristic"], 8, out="out", max_turns=9)
    names = {"turkeypigs_env": turkeypigs_env, "last_legal": last_legal}
    assert eval(page_in("out").command, names) == result
    assert page_in("repeat").command == page_in("out").command


def test_a_comparison_gives_its_answer_and_forfeits_their_text():
    result = compare(TURKEY, "heuristic", "random", out="out")
    assert result.answer in page_in("out").texts
    failure = vars(Failure("a\u202eb\udc80", "raised", 2, "<i>", "<u>"))
    data = results_in("out") | {"on_failure": "forfeit", "failures": [failure]}
    texts = Page(report_page(data, "c").decode()).texts
    assert {"a\\u202eb\\udc80", "The first: <i>"} <= set(texts)


def test_an_evaluation_gives_the_terminals_verdict(capsys):
    line = "evaluate pigs heuristic --against random --games 60 --players 3 --workers 1 --out out"
    assert main(line.split()) == 0
    [verdict] = [text for text in page_in("out").texts if "That is above par (0.333)" in text]
    assert verdict in capsys.readouterr().out
    assert "cut off" not in " ".join(page_in("out").texts)


def test_a_benchmark_tells_its_tables_apart_and_why_nobody_won():
    result = benchmark("random", PIGS, max_turns=1, out="out")
    texts = page_in("out").texts
    titles = [text for text in texts if "\u00d7" in text]
    assert len(set(titles)) == len(result.matches)
    assert {result.answer, "0.500", "0.333", "0.250", "0.200"} <= set(texts)
    words = " ".join(" ".join(texts).split())
    assert "All 9,600 games reached the limit of turns" in words
    assert "Changed rules: max_turns is 1." in words


def test_an_undecided_comparison_says_that_the_games_ran_out():
    assert compare(TURKEY, "random", "random", "random", 8, out="out").better is None
    words = " ".join(page_in("out").texts)
    assert ("ran out" in words, "until the answer was clear" in words) == (True, False)


def test_unsettled_pairs_are_given_as_ranks():
    ratings = [Rating(name, 0, (0, 0), 0) for name in "abcdef"]
    unsettled = ["ab", "ca", "ad", "af", "bc"]
    result = Tournament(TURKEY, 4, {}, 0, "fedcba", (), 0, ratings, unsettled)
    assert result.close_ranks == ("2 to 4, 6", "1, 3", "1 to 2", "1", "", "1")


@pytest.mark.filterwarnings("error")
def test_a_plot_finds_a_font_for_each_letter_or_else_spells_it():
    from matplotlib.figure import Figure

    # Of the fonts that come with Matplotlib, only STIX has this hiragana. No font has the other.
    text = (figure := Figure()).text(0, 0, "\u306e \U000e0fff")
    as_png(figure)
    assert text.get_text() == "\u306e \\U000e0fff"
    names = {f"runs/{seed}/a_folder_with_a_long_name/\u706b\u96de.py": "random" for seed in "ab"}
    tournament(TURKEY, names, 4, out="out")
    assert Path("out/results.png").exists()


def test_a_users_own_report_stays():
    write_files({"out/report.html": "mine"})
    for _ in range(2):
        evaluate(TURKEY, "random", "random", 4, out="out", overwrite=True)
    assert Path("out/report.html").read_text() == "mine"
    assert sorted(path.name for path in Path("out").glob("*.html")) == [
        "report.html",
        "report_2.html",
    ]


@pytest.mark.parametrize(
    ("changed", "unsettled", "said"),
    [
        ({}, [], None),
        ({"ba": 0.31}, [], "puts b over a. The intervals"),
        ({"ba": 0.6}, [("b", "a")], "too close to settle"),
        ({"ba": 0.6}, [], "against c, a wins 0.500 where b wins 0.400"),
        ({"ba": 0.6, "bc": 0.55}, [], "alone among copies of a"),
    ],
)
def test_a_disagreement_is_explained(changed, unsettled, said):
    shares = {"ab": 0.3, "ac": 0.5, "ba": 0.2, "bc": 0.4, "ca": 0.1, "cb": 0.1} | changed
    blank = evaluate(TURKEY, "random", "random", 4)
    cells = [
        replace(
            blank, policy=a, opponents=b, win_share=share, interval=(share - 0.02, share + 0.02)
        )
        for (a, b), share in shares.items()
    ]
    ratings = [Rating(name, 0, (0, 0), 0) for name in "abc"]
    sentences = Tournament(TURKEY, 4, {}, 0, "abc", cells, 0, ratings, unsettled).disagreements
    assert [said in each for each in sentences] == [True] * bool(said)


@pytest.mark.parametrize("adjusts", [np.False_, np.True_])
def test_a_numpy_boolean_gives_the_same_command_as_pythons(adjusts):
    evaluate(PIGS, "random", "random", 4, max_turns=2, adjust_luck=adjusts, out="out")
    words = shlex.split(page_in("out").command)
    assert ("--adjust-luck" in words, str(adjusts) in words) == (adjusts, False)
