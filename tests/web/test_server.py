"""The server of `play --web`: what it refuses, keeps and hides."""

import json
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from testkit import (
    PIGS,
    TABLES,
    TURKEY,
    VARIANTS,
    advanced,
    aec,
    files_in,
    legal,
    python_environment,
    wander,
    write_files,
)
from web_kit import Server, playing

from turkeypigs_env import load_replay, review
from turkeypigs_env.cli.main import main
from turkeypigs_env.display.pages import table_macros
from turkeypigs_env.games import get_game

QUICK = ("--seed=1", "--against=random", "--hint=random")


def test_requests_of_strangers_are_refused():
    with playing(TURKEY, *QUICK) as server:
        before, port, token = server.view(), server.parts.port, server.parts.query
        for method, path in [("GET", "/"), ("GET", "/view"), ("POST", "/0/move/6")]:
            for query, headers, said in [
                ("", {}, "token"),
                ("token=", {}, "token"),
                ("token=%C3%A9", {}, "token"),
                (token[:-1], {}, "token"),
                (token, {"Host": f"example.org:{port}"}, "only as 127.0.0.1"),
                (token, {"Host": "127.0.0.1:1"}, "only as 127.0.0.1"),
                (token, {"Origin": "http://example.org"}, "its own page"),
                (token, {"Origin": "http://127.0.0.1:1"}, "its own page"),
                (token, {"Origin": "null"}, "its own page"),
            ]:
                status, text = server.request(method, f"{path}?{query}", **headers)
                assert (status, said in text) == (403, True)
        assert server.get("0/move/6").status == 405
        assert server.post("move/6", body=bytes(40_000)).status == 413
        assert server.post("move/6", Cookie="x" * 40_000).status == 431
        assert server.post("move/6", query="x" * 40_000).status == 431
        assert server.view() == before
        own = {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}
        assert server.post("move/6", **own).status == 200
        listening = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
        assert [address.ip for address in listening if address.port == port] == ["127.0.0.1"]


def test_what_the_game_does_not_allow_is_refused():
    write_files({"bot.py": "open('ran', 'w')"})
    with playing(TURKEY, *QUICK) as server:
        before = server.view(), files_in(".")
        for command, query, status in [
            ("move/0", "", 400),
            ("move/99999999999999999999", "", 400),
            ("move/-1", "", 404),
            ("retry/0", "", 400),
            ("back", "", 409),
            ("new", "against=0", 400),
            ("new", "against=0&against=0&against=99", 400),
            ("new", "against=0&against=0&against=bot.py", 400),
        ]:
            assert server.post(command, query).status == status
        assert server.post("move/6", turn=1).status == 409
        assert [server.get(path).status for path in ("replay", "review")] == [409, 409]
        assert server.get("bot.py").status == 404
        assert (server.view(), files_in(".")) == before


def test_of_requests_for_the_same_turn_only_one_moves():
    with playing(PIGS, *QUICK) as server, ThreadPoolExecutor(8) as pool:
        action = server.legal()[0]
        answers = pool.map(lambda _: server.post(f"move/{action}", turn=0).status, range(8))
        assert sorted(answers) == [200] + [409] * 7
        assert server.view()["turn"] == 1


def test_nothing_hidden_reaches_the_browser(game):
    """Two games differ only in what is face down, and in the secret choices that come first."""
    position = advanced(aec(game), 1 if game == TURKEY else 0).snapshot()
    if game == TURKEY:
        other = position | {"deck": position["deck"][49::-1] + position["deck"][50:]}
    else:
        stacks = {tile: [pots[0], *pots[:0:-1]] for tile, pots in position["stacks"].items()}
        other = position | {"stacks": stacks}
    assert other != position
    seen, saved = [], []
    for seed, start in enumerate([position, other]):
        Path("start.json").write_text(json.dumps(start))
        seat = 3 if game == TURKEY else 0
        flags = ["--position=start.json", f"--seed={seed}", f"--seat={seat}", "--save=game.json"]
        with playing(game, *flags, "--against=random", "--hint=testkit:last_legal") as server:
            server.post("hint")
            seen.append((server.view(), re.sub(r'nonce(-|=")[\w-]+', "", server.get("").text)))
        saved.append(load_replay("game.json").actions)
        Path("game.json").unlink()
    assert "The expert would" in seen[0][0]["panel"]
    assert seen[0] == seen[1]
    assert game == PIGS or saved[0] != saved[1]


@pytest.mark.parametrize(("name", "players"), TABLES)
def test_the_buttons_are_the_legal_moves(name, players):
    env = aec(name, num_players=players, **VARIANTS[name] if players % 2 else {})
    for _ in wander(env, steps=150):
        if actions := list(map(int, legal(env))):
            table = table_macros(get_game(name)).table(env._live.games[0], "abcde", actions)
            numbers = " ".join(re.findall(r'data-(?:action|legal)="([\d ]+)"', table))
            assert sorted(set(map(int, numbers.split()))) == actions


def test_a_move_is_tried_again_and_new_games_replace_no_file(game):
    with playing(game, *QUICK, "--seat=2", "--save=mine.json") as server:
        server.play_out()
        first, ending = Path("mine.json").read_text(), server.view()["panel"]
        assert server.get("replay").text == first
        assert "Turning points" in server.get("review").text
        mistakes = review("mine.json").worst(999, seat=2)
        assert re.findall(r"retry/(\d+)", ending) == [str(move.number) for move in mistakes]

        server.post(f"retry/{mistakes[0].number}")
        assert server.legal()
        assert [server.get(path).status for path in ("replay", "review")] == [409, 200]
        assert load_replay("mine_2.json").positions()[-1] == mistakes[0].position
        server.post(f"move/{mistakes[0].best}")
        assert "Your new move is the expert" in server.view()["panel"]
        server.post("back")
        assert server.view()["panel"] == ending

        choices = re.findall(
            r'value="\d+">(.*?)</option>', server.get("").text.split('id="new"')[1]
        )
        wanted = ["heuristic", "population", "random"]
        server.post("new", "&".join(f"against={choices.index(each)}" for each in wanted))
        assert server.legal()
        drawn, *others = load_replay("mine_3.json").players
        assert (others, drawn != "population") == (["random", "you", "heuristic"], True)
    assert Path("mine.json").read_text() == first


def test_a_reveal_is_shown_before_anyone_eats_and_fat_is_pointed_out():
    def coops(scene):
        return re.findall(r"<b>(\S+)</b><small>(\w+)", scene["table"].split("supply")[0])

    with playing(TURKEY, *QUICK) as server:
        server.post("move/6")
        [choosing] = server.view()["scenes"]
        server.post("move/5")  # A diet, with no cards to give up.
        _, reveal, result, *_ = server.view()["scenes"]
    assert reveal["status"].startswith("Reveal: #0 (you) diet, ")
    assert coops(choosing) == coops(reveal) != coops(result)
    assert ["2 fat (+2)" in scene["table"] for scene in (reveal, result)] == [False, True]


def test_a_turn_ends_before_the_next_roll_is_shown():
    with playing(PIGS, *QUICK) as server:
        server.post("move/31")
        ended, rolled, *_ = server.view()["scenes"]
    assert ended["status"] == "#0 (you) ends the turn."
    assert ("#0, roll 1" in ended["table"], "#1, roll 1" in rolled["table"]) == (True, True)


def test_a_resumed_game_has_its_log_and_its_table():
    with playing(TURKEY, *QUICK) as server:
        for _ in range(5):
            server.post(f"move/{server.legal()[0]}")
        before = server.view()
    with playing(TURKEY, "--resume", "--hint=random") as server:
        assert server.view()["log"] == before["log"]
        assert server.view()["scenes"] == before["scenes"][-1:]


def test_stopping_keeps_the_moves_that_were_made_in_the_terminal_meanwhile(monkeypatch):
    typed = iter(["sugar", "quit"])
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    with playing(TURKEY, *QUICK) as server:
        server.view()
        assert main(["play", TURKEY, "--resume", "--hint=random"]) == 0
    assert load_replay(f"{TURKEY}.json").actions == [6]


FLAKY = """
import os, time
def play(seen, masks):
    if os.path.exists("raise"):
        raise KeyError("<b>")
    if os.path.exists("die"):
        os._exit(7)
    if os.path.exists("hang"):
        open("hanging", "w").write(str(os.getpid()))
        time.sleep(600)
    return masks.argmax(axis=1)
"""


@pytest.mark.slow
def test_an_opponent_may_fail_or_hang_and_ctrl_c_stops_all():
    write_files({"flaky.py": FLAKY})
    flags = ["play", "turkey", "--web", "--no-browser", "--seed=1", "--against=flaky.py"]
    process = subprocess.Popen(
        [sys.executable, "-m", "turkeypigs_env", *flags],
        env=python_environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job would pass on that it ignores Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        server = Server(process.stdout.readline().strip())
        server.post("move/6")
        for fault, said in [("raise", "KeyError: &#39;&lt;b&gt;&#39;"), ("die", "exit code 7")]:
            Path(fault).touch()
            server.post(f"move/{server.legal()[0]}")
            assert said in server.view()["panel"]
            assert server.legal() == []
            write_files({"flaky.py": FLAKY.replace(f'"{fault}"', '"mended"')})
            server.post("reopen")
            assert server.view()["panel"] == ""
            Path(fault).unlink()
        Path("hang").touch()
        server.post(f"move/{server.legal()[0]}")
        while not (Path("hanging").exists() and Path("hanging").read_text()):
            time.sleep(0.01)
        assert json.loads(server.get("view").text)["busy"]
        process.send_signal(signal.SIGINT)
        printed, complaints = process.communicate(timeout=60)
    finally:
        process.kill()
    assert (process.returncode, "Traceback" in complaints) == (0, False)
    assert f"--resume {TURKEY}.json --web --against flaky.py" in printed
    assert not psutil.pid_exists(int(Path("hanging").read_text()))
    assert len(load_replay(f"{TURKEY}.json").actions) > 8


def test_a_server_that_cannot_start_says_why_and_writes_nothing(capsys, monkeypatch):
    def error_of(*flags):
        assert main(["play", "pigs", *flags]) != 0
        return capsys.readouterr().err

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in error_of("--web", f"--port={port}")
    assert "from 0 to 65,535" in error_of("--web", "--port=70000")
    assert "there is no policy" in error_of("--web", "--against=nobody")
    assert "names your seat" in error_of("--web", "--against=you")
    assert "need --web" in error_of("--port=8000")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install "turkeypigs_env[web]"' in error_of("--web")
    assert files_in(".") == {}
