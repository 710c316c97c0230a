"""The play page, in a real browser."""

import json
import random
import re

import pytest
from playwright.sync_api import expect
from testkit import PIGS, TURKEY, VARIANTS
from web_kit import assert_fits, playing

from turkeypigs_env import load_replay

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:pretrained was trained")]
QUICK = ("--seed=1", "--against=random", "--hint=random")
PIECES = "#table [data-action]:enabled"


@pytest.fixture
def visit(browser):
    """Opens a tab, and fails if its script has an error or it asks another site for anything."""
    context, trouble = browser.new_context(), []
    context.set_default_timeout(120_000)  # The expert may have to be compiled.

    def open_tab(server, width=1280, pace="instant"):
        page, own = context.new_page(), f"http://{server.parts.netloc}/"
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url.startswith(own) or trouble.append(request))
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(server.address)
        page.select_option("#pace", label=pace)
        return page

    yield open_tab
    context.close()
    assert trouble == []


def is_my_turn(page):
    """Wait for that, or for the end of the game."""
    return page.wait_for_selector("#status.yours, #ending").get_attribute("id") == "status"


def actions_in(game):
    return load_replay(f"{game}.json").actions


@pytest.mark.parametrize("width", [1280, 390])
def test_a_whole_game_by_clicks_ends_as_its_replay_does(game, width, visit):
    flags, players = ["--seed=2"], 4
    if width == 390:
        with open("rules.toml", "w") as rules:
            for key, value in VARIANTS[game].items():
                written = re.sub(r'"(\w+)":', r"\1 =", json.dumps(value))
                print(f"{key} = {written}", file=rules)
        flags, players = [*flags, "--rules=rules.toml", "--players=5", "--seat=3"], 5
    chooser, clicked = random.Random(0), []
    with playing(game, *flags) as server:
        page = visit(server, width)
        while is_my_turn(page):
            if (dice := page.locator("[data-bit]").all()) and chooser.random() < 0.5:
                chooser.choice(dice).click()
            # The last pieces are the tiles and the houses, which are worth trying most often.
            pieces = page.locator(PIECES).all()
            piece = pieces[-1] if len(pieces) > 2 and game == PIGS else chooser.choice(pieces)
            clicked.append(int(piece.get_attribute("data-action")))
            piece.click()
        assert_fits(page)
        with page.expect_download() as download:
            page.click("text=Download the replay")
        replay = load_replay(download.value.path())
        points, winners = page.locator(".points").all_inner_texts(), page.inner_text("#result")
        log = page.locator("#log li").count()
    seat, result = replay.players.index("you"), replay.positions()[-1]["result"]
    acting = [int(games[0].to_act) for games in replay.states()]
    assert [
        action for action, by in zip(replay.actions, acting, strict=False) if by == seat
    ] == clicked
    assert [int(text.split()[0]) for text in points] == result["scores"]
    assert [int(each) for each in re.findall(r"#(\d)", winners)] == result["winners"]
    assert (len(points), log) == (players, replay.last_state()[0].event_count)


def test_the_keyboard_makes_the_move_that_a_hint_names(game, visit):
    with playing(game, *QUICK) as server:
        page = visit(server)
        for _ in range(6):
            assert is_my_turn(page)
            played = len(actions_in(game))
            page.focus("#hint")
            page.keyboard.press("Enter")
            best = page.wait_for_selector("#advice").get_attribute("data-best")
            assert "best" in page.inner_text("#advice tbody")
            assert is_my_turn(page)
            for _ in page.locator("#table button").all():
                page.keyboard.press("ArrowRight")
                if page.locator(f':focus[data-action="{best}"]').count():
                    break
            page.keyboard.press("Space")
            assert is_my_turn(page)
            assert actions_in(game)[played] == int(best)
            assert page.locator("#table :focus").count() == 1


def test_a_double_click_a_reload_and_a_second_tab_move_nothing_twice(visit):
    with playing(PIGS, *QUICK) as server:
        page, other = visit(server), visit(server)
        assert is_my_turn(other)
        assert is_my_turn(page)
        other.route("**/view?*", lambda route: route.fulfill(status=204))  # It falls behind.
        box = page.locator("#reroll").bounding_box()
        page.mouse.move(box["x"] + 9, box["y"] + 9)
        for count in (1, 2):  # The second click comes when the next decision is there.
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            assert is_my_turn(page)
            assert page.locator("#reroll").count() == 1
        with other.expect_response("**/move/*") as response:
            other.click("text=End the turn")
        assert (response.value.status, len(actions_in(PIGS))) == (409, 1)
        table, log = page.inner_html("#table"), page.inner_text("#log")
        other.unroute("**/view?*")
        expect(other.locator("#log")).to_contain_text(log.splitlines()[-1])
        page.reload()
        assert is_my_turn(page)
        for tab in (page, other):
            assert (tab.inner_html("#table"), tab.inner_text("#log")) == (table, log)
    expect(page.locator("#notice")).to_contain_text("The server has stopped")


def test_the_others_moves_come_one_by_one(visit):
    with playing(PIGS, *QUICK) as server:
        page = visit(server, pace="normal")
        assert is_my_turn(page)
        page.clock.install(time=0)
        page.clock.pause_at(1)
        page.click("text=End the turn")
        page.wait_for_selector("#skip")
        told = [page.locator("#log li").count()]
        page.clock.run_for(2000)
        told += [page.locator("#log li").count(), len(server.view()["log"])]
        assert told[0] < told[1] < told[2]
        assert page.locator(PIECES).count() == 0
        page.clock.resume()
        page.click("#skip")
        assert is_my_turn(page)


def test_the_rules_the_review_and_a_new_game(visit):
    with playing(TURKEY, *QUICK) as server:
        server.play_out()
        page = visit(server, 390)
        page.click("text=How to play")
        assert "stand-in" in page.inner_text("#rules")
        assert_fits(page)
        page.keyboard.press("Escape")
        page.click("text=Try this move again")
        assert "You first chose to" in page.inner_text("#retrying")
        assert is_my_turn(page)
        page.click("text=Back to the review")
        page.click("#ending >> text=New game")
        page.locator("#new select").last.select_option(label="heuristic")
        page.click("#start")
        expect(page.locator("#new")).to_be_hidden()
        expect(page.locator(".name")).to_have_text(
            ["#0 (you)", "#1 random", "#2 random", "#3 heuristic"]
        )
