import re

import pytest
from testkit import ROOT, run_python, single

pytestmark = pytest.mark.frameworks


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_minari_records_infos_and_programs_still_see_the_end_in_them(game, tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    env = minari.DataCollector(single(game, opponents="random"), record_infos=True)
    for seed in range(2):
        infos = [env.reset(seed=seed)[1]]
        while "won" not in infos[-1]:
            infos.append(env.step(int(infos[-1]["action_mask"].argmax()))[-1])
    recorded = env.create_dataset("games-v0")[1].infos
    assert recorded["action_mask"].tolist() == [info["action_mask"].tolist() for info in infos]
    assert recorded["score"].tolist() == [0] * (len(infos) - 1) + [infos[-1]["score"]]
    assert recorded["scores"][-1].tolist() == infos[-1]["scores"].tolist()


def test_the_example_records_masks_and_returns_and_clones_from_them(tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    arguments = ["heuristic", "--dataset=turkey/few-v0", "--games=300"]
    printed = run_python(ROOT / "examples/offline_dataset.py", *arguments)
    assert float(re.search(r"cloned: win share ([\d.]+)", printed)[1]) > 0.05
    dataset = minari.load_dataset("turkey/few-v0")
    assert dataset.total_episodes == 300
    for episode in dataset.iterate_episodes(range(20)):
        assert episode.infos["action_mask"][range(len(episode)), episode.actions].all()
        assert episode.infos["return_to_go"].tolist() == [episode.rewards[-1]] * len(episode) + [0]
