"""The replay page, in a real browser."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from testkit import PIGS, TURKEY, VARIANTS, advanced, aec

from turkeypigs_env import review
from turkeypigs_env.cli.main import main

pytestmark = pytest.mark.slow

NAMES = [
    "<img src=x onerror=f()>",
    "</script>'\"&amp;{{1}}",
    "火雞 \u202e\x1b\ud800",
    "runs/a_very_long_name_of_a_folder/lr=0.1/model.zip",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if chromium is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file, and fails if that asks for any other, or logs an error."""
    context, trouble = browser.new_context(offline=True, has_touch=True), []
    page = context.new_page()
    page.on("pageerror", trouble.append)
    page.on("console", trouble.append)
    page.on("request", lambda request: request.url.endswith("page.html") or trouble.append(request))

    def open_page(width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.clock.install()
        page.goto(Path("page.html").resolve().as_uri())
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
    worst = found.worst()[0]
    page.locator(f'#graph .mistake[data-step="{worst.number}"]').dispatch_event("click")
    assert step_of(page) == worst.number
    assert worst.action_name in page.inner_text("#moves .played")
    assert worst.best_name in page.locator("#moves tr").first.inner_text()
    page.keyboard.press("End")
    assert "Winner" in page.inner_text("#news")
    assert not page.is_visible("#decision")


def test_the_table_looks_as_it_is_rendered(game, visit):
    env = advanced(aec(game, render_mode="rgb_array"), 45)
    env.replay().write_html("page.html")
    page = visit()
    page.keyboard.press("End")
    page.locator("#table").screenshot(path="table.png")

    def blurred(picture):
        return np.asarray(picture.convert("RGB").resize((48, 32)), float)

    def distance(frame):
        return np.abs(blurred(Image.open("table.png")) - blurred(Image.fromarray(frame))).mean()

    assert distance(env.render()) < distance(advanced(env, 25).render()) / 1.5


def test_names_stay_text_and_it_fits_a_phone(visit):
    replay = advanced(aec(TURKEY)).replay()
    replay.players = NAMES
    replay.write_html("page.html")
    page = visit(width=360)
    page.locator(".moment").last.tap()
    assert step_of(page) > 0
    for part in ("#table", "#seats"):
        text = page.locator(part).text_content()
        assert [name for name in (*NAMES[:2], "火雞 ???", "model.zip") if name not in text] == []
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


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
    replay = aec(game).replay()
    replay.write_gif("plain.gif")
    replay.players = NAMES
    replay.write_gif("named.gif")
    assert Path("plain.gif").read_bytes() != Path("named.gif").read_bytes()
