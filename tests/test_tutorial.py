"""The tutorial's notebook runs in Jupyter, here with fewer steps and games."""

import re
import shlex
from pathlib import Path

import nbclient
import nbformat
import pytest
from testkit import ROOT
from web_kit import playing

pytestmark = pytest.mark.slow

FEWER_GAMES = "from turkeypigs_env.arena import benchmarks; benchmarks.GAMES_EACH = 40"


def test_the_tutorial_leads_to_a_game_against_a_strong_agent():
    notebook = nbformat.read(ROOT / "docs/tutorial.ipynb", as_version=4)
    for cell in notebook.cells:
        cell.source = cell.source.replace("00_000", "0_000")
    notebook.cells.insert(0, nbformat.v4.new_code_cell(FEWER_GAMES))
    nbclient.execute(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Warning" not in printed
    assert re.findall(r"That is (\w+) par", printed) == ["below", "above"]
    assert float(re.search(r"agent\.zip scores (\S+)", printed)[1]) > 0
    assert float(re.search(r"The mistake cost (\S+)", printed)[1]) > 0.01
    assert "agent.zip" in Path("worst_game.html").read_text()
    assert re.search(r"^file://.*/worst_game\.html#move-\d+$", printed, re.M)

    command = re.search(r"^turkeypigs play (.*)", (ROOT / "docs/tutorial.md").read_text(), re.M)[1]
    with playing(*shlex.split(command)) as server:
        server.play_out()
        assert "agent.zip" in server.get("replay").text
