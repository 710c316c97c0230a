"""The replay page, in a real browser."""

from pathlib import Path

import pytest
from testkit import PIGS, TURKEY, VARIANTS, advanced, aec
from web_kit import assert_fits

from turkeypigs_env import evaluate, review
from turkeypigs_env.cli.main import main
from turkeypigs_env.games.recording import Forfeit

pytestmark = pytest.mark.slow

NAMES = [
    "<img src=x onerror=f()>",
    "</script>'\"&amp;{{1}}",
    "火\u3000雞\U0001f469\u200d\U0001f373 \u202e\x1b\ud800",
    "runs/a_very_long_name_of_a_folder/lr=0.1/model.zip",
    "runs/a_very_long_name_of_b_folder/lr=0.1/model.zip",
]


@pytest.fixture
def visit(browser):
    """Opens a file, and fails if that asks for any other, or logs an error."""
    context, trouble = browser.new_context(offline=True, has_touch=True), []
    page = context.new_page()
    page.on("pageerror", trouble.append)
    page.on("console", trouble.append)
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request))

    def open_page(width=1280, name="page.html"):
        page.set_viewport_size({"width": width, "height": 800})
        page.clock.install()
        page.goto(Path(name).resolve().as_uri())
        return page

    yield open_page
    context.close()
    assert trouble == []


def step_of(page):
    return int(page.locator("#slider").input_value())


def test_every_control_moves_through_the_game(game, visit):
    replay = advanced(aec(game, **VARIANTS[game])).replay()
    replay.save("game.json")
    assert main(["replay", "game.json", "--html", "page.html"]) == 0
    assert Path("page.html").stat().st_size < 1_000_000
    page, found = visit(), review(replay)
    for key, step in [("ArrowLeft", 0), ("ArrowRight", 1), ("End", len(found.moves)), ("Home", 0)]:
        page.keyboard.press(key)
        assert step_of(page) == step
    page.click("#play")
    page.clock.run_for(2500)
    page.click("text=Pause")
    paused_at = step_of(page)
    page.clock.run_for(5000)
    assert step_of(page) == paused_at >= 3
    page.locator("#slider").fill("20")
    page.keyboard.press("ArrowRight")
    page.click("#back")
    assert step_of(page) == 20
    shown = [float(text[:-1]) / 100 for text in page.locator(".chance").all_inner_texts()]
    assert shown == pytest.approx(found.chances[20], abs=0.001)
    page.click("#next")
    page.keyboard.press("Space")
    assert page.inner_text("#play") == "Pause"
    page.keyboard.press("Space")
    paused_at = step_of(page)
    page.reload()
    assert step_of(page) == paused_at >= 22
    page.keyboard.press("End")
    assert "Winner" in page.inner_text("#news")
    assert page.locator(".moves").count() == 0


def test_on_a_phone_each_mark_leads_to_its_move_and_its_cost(game, visit):
    replay = advanced(aec(game, num_players=5)).replay()
    replay.write_html("page.html")
    page, found = visit(width=390), review(replay)
    marks = page.locator("#marks .mistake").all()
    steps = [int(mark.get_attribute("data-step")) for mark in marks]
    assert {found.worst(1, seat)[0].number for seat in range(5)} <= set(steps)
    for mark, step in zip(marks, steps, strict=True):
        box, move = mark.bounding_box(), found.moves[step]
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        assert step_of(page) == step
        assert 0 < page.locator("#caption").bounding_box()["y"] < 750
        for place in ("#caption", ".played", f'.moment:has(.mistake)[data-step="{step}"]'):
            assert f"{move.cost:.1%}" in page.inner_text(place)
        assert move.best_name in page.locator(".moves tbody tr").first.inner_text()


def test_names_and_points_are_whole_text_that_fits_a_phone(game, visit):
    env = advanced(aec(game, num_players=5))
    replay = env.replay()
    replay.players = NAMES
    replay.write_html("page.html")
    page = visit(width=360)
    page.keyboard.press("End")
    shown = [name.replace("\u202e\x1b\ud800", r"\u202e\x1b\ud800") for name in NAMES]
    for names in ("#table .name", "#seats tbody th"):
        texts = page.locator(names).all_text_contents()
        assert texts == [f"#{seat} {name}" for seat, name in enumerate(shown)]
    for points in ("#table .points", "#seats th + td"):
        texts = page.locator(points).all_inner_texts()
        assert [int(text.split()[0]) for text in texts] == env.snapshot()["result"]["scores"]
    assert page.locator("img").count() == 0
    assert_fits(page)


def test_a_forfeit_is_no_win(visit):
    replay = advanced(aec(TURKEY)).replay()
    winner = int(review(replay).chances[-1].argmax())
    replay.forfeits = (Forfeit(winner, 9),)
    replay.write_html("page.html")
    page = visit()
    page.keyboard.press("End")
    assert "a stand-in took its seat at move 9" in page.inner_text(".forfeit")
    assert "winner" not in page.inner_text("#table").lower() + page.inner_text("#now").lower()
    assert page.locator("#table .points").all_inner_texts()[winner] == "0 points"


def test_the_report_fits_a_phone(visit):
    evaluate(PIGS, "random", "random", 2000, max_turns=1, out="out")
    assert_fits(visit(360, "out/report.html"))


def test_a_replay_shows_itself_in_a_notebook(visit):
    shown = [advanced(aec(PIGS), steps).replay()._repr_html_() for steps in (0, 5)]
    Path("page.html").write_text('<meta charset="utf-8">' + "".join(shown), "utf-8")
    empty, short = visit().frames[1:]
    for frame in (empty, short):
        frame.click("#next")
    assert (step_of(empty), step_of(short)) == (0, 1)


def test_a_page_replaces_only_a_page():
    replay = aec(PIGS).replay()
    for _ in range(2):
        replay.write_html("page.html")
    Path("page.html").write_text("mine")
    with pytest.raises(FileExistsError, match="is no replay page"):
        replay.write_html("page.html")
    assert Path("page.html").read_text() == "mine"


def test_a_gif_carries_the_names(game):
    replay = aec(game, num_players=5).replay()
    replay.write_gif("plain.gif")
    replay.players = NAMES
    replay.write_gif("named.gif")
    assert Path("plain.gif").read_bytes() != Path("named.gif").read_bytes()
