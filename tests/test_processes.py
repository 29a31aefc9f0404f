"""Training on several processes, and studies on several devices."""

import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fgtyping import EntityTyper, load_dataset
from fgtyping.experiments import scheduling
from fgtyping.training.loop import share_of

NO_DROPOUT = {"model": "dsam", "keep_input": 1, "keep_output": 1}
VARIANTS = {
    "span": {"batch_size": 7},
    "dsam": NO_DROPOUT | {"batch_size": 9, "fine_tune": True},
    "pan": NO_DROPOUT | {"objective": "pan-a", "batch_size": 11},
    "lone-bags": {"objective": "pan-m", "batch_size": 1},
}


def train_all(encoder, folder):
    sample = load_dataset("sample")
    train = sample.train.take([*range(25), 0, 0, 1, 5])  # the repeats make bags
    for name, options in VARIANTS.items():
        typer = EntityTyper(encoder=encoder, epochs=2, device="cpu", **options)
        typer.fit(train, dev=sample.dev.head(9), checkpoints=folder / "kept").save(folder / name)


def test_two_processes_train_what_one_does(tiny, sample, tmp_path, in_float32):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [Path(sys.executable).with_name("accelerate"), "launch", "--multi_gpu"]
    launch += [
        "--num_processes",
        "2",
        "--main_process_ip",
        "127.0.0.1",
        "--main_process_port",
        str(port),
    ]
    with in_float32(), pytest.MonkeyPatch.context() as patch:
        train_all(tiny["roberta"], tmp_path / "one")
        patch.setenv("CUDA_VISIBLE_DEVICES", "")
        command = [*launch, __file__, tiny["roberta"], tmp_path / "two"]
        finished = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert finished.returncode == 0, finished.stderr
        assert finished.stdout.count("of 2 processes") == 2
        assert {path.name for path in (tmp_path / "two").iterdir()} == set(VARIANTS)
        for name in VARIANTS:
            one, two = (
                EntityTyper.load(tmp_path / n / name, device="cpu").fitted for n in ("one", "two")
            )
            losses = [[point["loss"] for point in fitted.curve] for fitted in (one, two)]
            assert losses[1] == pytest.approx(losses[0], rel=1e-3), name
            probabilities = (fitted.probabilities(sample.dev) for fitted in (one, two))
            np.testing.assert_allclose(*probabilities, atol=2e-3, err_msg=name)


@given(st.lists(st.integers(1, 4), min_size=1, max_size=9), st.integers(1, 5))
def test_every_bag_counts_once_and_stays_whole(sizes, processes):
    bags, counted = np.repeat(np.arange(len(sizes)), sizes), np.zeros(sum(sizes))
    for process in range(processes):
        own, weight = share_of(bags, process, processes)
        counted[own] += weight / processes
        assert 0 < len(bags[own]) == sum(sizes[bag] for bag in set(bags[own]))
    assert (counted == 1).all()


def test_a_study_takes_every_gpu_unless_one_is_named(monkeypatch):
    monkeypatch.setattr(scheduling, "choose_device", lambda _: torch.device("cuda"))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert scheduling.worker_devices("auto", None) == ["cuda:0", "cuda:1"]
    assert scheduling.worker_devices("auto", 3) == ["cuda:0", "cuda:1", "cuda:0"]
    assert scheduling.worker_devices("cuda:1", None) == ["cuda:1"]


if __name__ == "__main__":
    train_all(sys.argv[1], Path(sys.argv[2]))
    print(f"one of {torch.distributed.get_world_size()} processes")
