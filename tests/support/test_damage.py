"""Damaged, odd and oversized files are read rightly, or refused in one clear line."""

import contextlib
import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from testkit import PIGS, ROOT, TURKEY, aec, stop_half_way

from turkeypigs_env import evaluate, load_policy, load_replay, load_rules, train
from turkeypigs_env.games.positions import Position
from turkeypigs_env.support import archives
from turkeypigs_env.support.archives import archive_bytes, read_archive, write_archive

ODD = (None, -1, "text", [[]], {"key": 1}, float("nan"), 10**400)


@pytest.fixture
def run():
    return shutil.copytree(ROOT / f"tests/stored/a09fc59/{TURKEY}/training/seed_0", Path("run"))


def test_no_flipped_bit_gives_other_contents():
    about = {"kind": "test", "format": 0}
    arrays = {"long": np.arange(9000, dtype=np.int8), "last": np.ones(2, np.int8)}
    whole, refused = archive_bytes(about, arrays), 0
    for place in [*range(450), *range(len(whole) - 400, len(whole))]:
        for bit in (1, 8, 128):
            Path("file").write_bytes(
                whole[:place] + bytes([whole[place] ^ bit]) + whole[place + 1 :]
            )
            try:
                read = read_archive("file", "test", 0)
            except ValueError:
                refused += 1
            else:
                np.testing.assert_equal(read, (about, arrays))
    assert refused > 1500


@pytest.mark.filterwarnings("ignore:.* other rule options")
def test_each_odd_field_of_a_policy_loads_or_is_refused(run):
    about, weights = read_archive(run / "policy.npz", "policy", 0)
    loaded = set()
    for key in about:
        for odd in ODD:
            write_archive("odd.npz", about | {key: odd}, weights)
            with contextlib.suppress(ValueError):
                load_policy("odd.npz", TURKEY)
                loaded.add(key)
    assert loaded == {"recipe", "options"}  # Both only inform.


def test_each_odd_part_of_a_checkpoint_is_refused(run):
    about, arrays = read_archive(run / "checkpoint.npz", "checkpoint", 0)
    odd = [
        (about | {key: value}, arrays) for key in about.keys() - {"start_recipe"} for value in ODD
    ]
    odd += [(about | {"recipe": about["recipe"] | {key: [[]]}}, arrays) for key in about["recipe"]]
    for name in ("weights/trunk.bias", "optimizer/2.exp_avg", "past_0/value.weight"):
        odd += [(about, arrays | {name: np.zeros(1, np.float32)})]
        odd += [(about, {key: array for key, array in arrays.items() if key != name})]
    for each in odd:
        write_archive(run / "checkpoint.npz", *each)
        with pytest.raises(ValueError, match=r"damaged|format|file|must be|cannot change|not both"):
            train(TURKEY, out=run, resume=True)


@pytest.mark.parametrize("change", [{"shares": np.ones(3)}, {"extra": np.ones(3)}, {}])
def test_an_odd_chunk_is_played_again(change):
    match = (PIGS, "heuristic", "random", 128)
    with pytest.raises(KeyboardInterrupt):
        evaluate(*match, out="out", progress=stop_half_way)
    (chunk,) = Path("out/unfinished").iterdir()
    about, arrays = read_archive(chunk, "chunk", 0)
    write_archive(chunk, about | {"replays": [] if change else [1]}, arrays | change)
    assert evaluate(*match, out="out", resume=True) == evaluate(*match)


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ({str(number): b"" for number in range(20_001)}, "20,000 entries"),
        ({"about.npy": b"", "big": bytes(3000)}, "unpacks to more"),
        ({"about.npy": bytes(1001)}, "description is over"),
    ],
)
def test_an_archive_past_a_limit_is_not_unpacked(entries, reason, monkeypatch):
    monkeypatch.setattr(archives, "MAX_DESCRIPTION_BYTES", 1000)
    monkeypatch.setattr(archives, "MAX_BYTES", 2000 if "big" in entries else 10**7)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    Path("policy.npz").write_bytes(packed.getvalue())
    with pytest.raises(ValueError, match=reason):
        load_policy("policy.npz", TURKEY)


@pytest.mark.parametrize(
    "text", ["a." * 2000 + "a = 1", '["#".' + "a." * 2000 + "a]", "a = [" + "[], " * 30_000 + "]"]
)
def test_rules_past_a_limit_are_not_parsed_but_comments_are_free(text):
    Path("rules.toml").write_text(text)
    with pytest.raises(ValueError, match="the limit is"):
        load_rules("rules.toml", PIGS)
    Path("rules.toml").write_text(f"# {text}\nsplit_dice = true # {text}")
    assert load_rules("rules.toml", PIGS) == {"split_dice": True}


@pytest.mark.parametrize("item", ["[]", "{}", '""', "0,0,0,0,0,0,0"])
def test_a_replay_past_the_limit_is_not_parsed(item):
    Path("replay.json").write_text('{"actions": [' + f"{item}," * 500_000 + "0]}")
    with pytest.raises(ValueError, match="more than the limit"):
        load_replay("replay.json")


def test_the_last_state_is_checked_as_each_state_is():
    env = aec(PIGS, max_turns=30)
    while env.agents and not env.truncations["player_0"]:
        env.step(int(env.last()[0]["action_mask"].argmax()))
    replay, played = env.replay(), env.replay().actions

    def verdict(actions, last):
        replay.actions = actions
        try:
            return last()
        except ValueError as error:
            return str(error)

    cases = [played, [*played, 70], [*played, 0], [*played[:9], 70, *played[9:]]]
    short = [verdict(each, lambda: replay.positions()[-1]) for each in cases]
    at_once = [verdict(c, lambda: replay.setup.snapshot(replay.last_state()[0])) for c in cases]
    assert at_once == short
    assert list(map(type, short)) == [Position, str, str, str]
