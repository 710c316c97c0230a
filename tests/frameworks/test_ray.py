import contextlib
import os
import signal
import socket
import time
from pathlib import Path

import psutil
import pytest
from testkit import PIGS, TURKEY, run_python

from turkeypigs_env import PolicyError, benchmark, compare, evaluate, tournament, train, train_seeds
from turkeypigs_env.cli.main import main

pytestmark = pytest.mark.frameworks

OWN_POLICY = """
import numpy as np
from my_helper import pick

class Wanderer:
    def reset(self, seed):
        self.random = np.random.default_rng(seed)

    def act(self, observation, mask):
        return pick(self.random, mask)
"""


@pytest.fixture(scope="module")
def address():
    from ray.cluster_utils import Cluster

    from turkeypigs_env.support.ray_cluster import loopback_only, plain_node

    node = plain_node() | {"num_cpus": 1, "object_store_memory": 100_000_000}
    with loopback_only():
        cluster = Cluster(initialize_head=True, head_node_args=node)
        try:
            cluster.add_node(**node)
            yield cluster.address
        finally:
            cluster.shutdown()


class Mortal:
    """Notes which process and node it runs on, and once waits there to be killed."""

    def __init__(self, folder):
        self.folder, self.driver = folder, os.getpid()

    def act(self, _observation, mask):
        if os.getpid() != self.driver:
            import ray

            (self.folder / f"node_{ray.get_runtime_context().get_node_id()}").touch()
            try:
                (self.folder / "armed").rename(self.folder / f"victim_{os.getpid()}")
            except FileNotFoundError:
                pass
            else:
                time.sleep(120)
        return mask.argmax(axis=-1)


def test_a_killed_worker_costs_no_games_on_two_nodes(address, tmp_path):
    killed, reports = [], []

    def kill_in_mid_run(played, total):
        reports.append(played)
        if len(reports) == 10:
            (tmp_path / "armed").touch()
        for victim in tmp_path.glob("victim_*"):
            worker = psutil.Process(int(victim.name.split("_")[1]))
            assert worker in psutil.Process().children(recursive=True)
            assert played < total
            worker.send_signal(signal.SIGKILL)
            killed.append(worker.pid)
            victim.unlink()

    policies = [Mortal(tmp_path), "heuristic", "random"]
    spread = tournament(TURKEY, policies, 400, ray=address, progress=kill_in_mid_run)
    assert len(killed) == 1
    assert len(list(tmp_path.glob("node_*"))) == 2
    assert spread == tournament(TURKEY, policies, 400)
    assert reports[-1] == 6 * 400 + spread.mixed_games


def test_forfeits_and_comparisons_are_those_of_a_local_run(address):
    def fragile(observations, masks):
        if observations[0, 39] > 0.25:  # More than 2 fat tokens.
            os._exit(1)
        return masks.argmax(axis=-1)

    guard = {"move_time": 1, "on_failure": "forfeit"}
    spread = evaluate(TURKEY, fragile, "random", 256, ray=address, **guard)
    assert spread == evaluate(TURKEY, fragile, "random", 256, **guard)
    assert [each.reason for each in spread.failures] == ["died", "retired"]
    pair = (TURKEY, "heuristic", "random")
    assert compare(*pair, ray=address) == compare(*pair)


def test_the_cluster_stays_on_the_loopback(address):
    listening, words = [], []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):  # Ray ends idle workers at any moment.
            words += process.cmdline()
            listening += [c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"]
    assert address.startswith("127.0.0.1:")
    assert listening
    assert {ip.removeprefix("::ffff:") for ip in listening} <= {"127.0.0.1", "::1"}
    assert any(word.endswith("raylet") for word in words)
    assert not any(word.endswith("dashboard.py") for word in words)


def test_a_users_module_reaches_nodes_that_lack_it(address):
    Path("my_helper.py").write_text(
        "def pick(r, m):\n    return (r.random(m.shape) * m).argmax(-1)"
    )
    Path("my_ray_bot.py").write_text(OWN_POLICY)
    local = evaluate(PIGS, "my_ray_bot:Wanderer", "random", 400)

    def remove_the_files(_played, _total):
        for path in Path().glob("my_*.py"):
            path.unlink()

    assert (
        evaluate(PIGS, "my_ray_bot:Wanderer", "random", 400, ray=address, progress=remove_the_files)
        == local
    )


def test_a_failing_policy_is_named_with_its_position(address):
    def waits(_observation, mask):
        return mask.argmin(axis=-1)

    with pytest.raises(PolicyError, match="waits") as caught:
        evaluate(TURKEY, waits, "random", 100, ray=address)
    assert caught.value.position["game"] == TURKEY


def test_benchmarks_and_seeds_are_as_at_home(address):
    assert benchmark("random", PIGS, max_turns=1, ray=address) == benchmark(
        "random", PIGS, max_turns=1
    )
    tiny = {
        "steps": 2000,
        "num_games": 32,
        "rollout_steps": 1024,
        "width": 16,
        "verdict_games": 200,
    }
    runs = train_seeds(TURKEY, 2, ray=address, **tiny).runs
    alone = train(TURKEY, out="alone", seed=1, **tiny)
    assert runs[1].verdict[-1].by_seat == alone.verdict[-1].by_seat != runs[0].verdict[-1].by_seat


def test_ray_local_from_the_command_line():
    command = ["-m", "turkeypigs_env", "evaluate", "turkey", "heuristic", "--games=200"]
    figures = [
        run_python(*command, engine).rpartition("truncations")[0]
        for engine in ("--ray=local", "--workers=1")
    ]
    assert "win share" in figures[0]
    assert figures[0] == figures[1]


@pytest.mark.parametrize("listens", [False, True], ids=["closed", "silent"])
def test_an_address_where_nothing_answers(listens, capsys):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if listens:
            ours.listen()
        address = "{}:{}".format(*ours.getsockname())
        assert main(["evaluate", "pigs", "random", "--ray", address]) == 1
    assert f"no Ray cluster answers at {address}" in capsys.readouterr().err
