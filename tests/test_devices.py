"""What would happen on a GPU, as far as that can be shown without one."""

import re
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
import transformers
from helpers import CPU
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from fgtyping import EntityTyper
from fgtyping.base import hardware
from fgtyping.base.errors import InputError
from fgtyping.base.folders import checkout
from fgtyping.base.hardware import choose_device, fast_precision
from fgtyping.encoders import packing
from fgtyping.encoders.examples import Examples
from fgtyping.encoders.loading import tunable_encoder
from fgtyping.inference import tagging
from fgtyping.models.fitted import untrained_network
from fgtyping.models.network import Feed
from fgtyping.models.objectives import Shares
from fgtyping.models.recipe import MODELS, OBJECTIVES
from fgtyping.models.span import SpanModel
from fgtyping.models.span_config import SpanConfig

OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020)."


@pytest.fixture
def machine(monkeypatch):
    """Sets what torch says of the machine's GPUs."""

    def describe_machine(*, capability=None, error="Found no NVIDIA driver", mps=False):
        monkeypatch.setattr(torch.version, "cuda", "13.0")
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        answers = {
            "is_available": bool(capability),
            "get_device_capability": capability,
            "get_device_name": "Tesla V100",
            "get_arch_list": ["sm_75", "sm_90", "sm_120", "compute_120"],
        }
        for name, answer in answers.items():
            monkeypatch.setattr(torch.cuda, name, Mock(return_value=answer))
        monkeypatch.setattr(torch.cuda, "init", Mock(side_effect=RuntimeError(error)))
        return hardware._best_device.__wrapped__()

    return describe_machine


def test_auto_takes_the_best_device_and_says_nothing(machine, capsys):
    assert [machine(capability=(9, 0)), machine(mps=True), machine()] == ["cuda:0", "mps", "cpu"]
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("state", "cause"), [({"error": OLD_DRIVER}, "driver"), ({"capability": (7, 0)}, "V100")]
)
def test_a_gpu_that_this_torch_cannot_use_is_explained(machine, capsys, state, cause):
    assert machine(**state) == "cpu"
    assert re.search(f"runs on the CPU.*{cause}.*CUDA 13.0.*cu126", capsys.readouterr().err)
    with pytest.raises(InputError, match=f"{cause}.*cu126"):
        choose_device("cuda")


def test_cudnn_attention_is_off_wherever_an_encoder_runs(machine):
    machine(capability=(7, 5))
    with fast_precision(torch.device("cuda")):
        assert not torch.backends.cuda.cudnn_sdp_enabled()
        assert torch.backends.cuda.mem_efficient_sdp_enabled()
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_no_model_asks_the_hub_for_kernels(tiny, sample, tmp_path, monkeypatch):
    kernelize = Mock()
    monkeypatch.setattr(transformers.modeling_utils, "kernelize", kernelize)
    typer = EntityTyper(encoder=tiny["roberta"], epochs=1).fit(sample.dev)
    typer.save(tmp_path)
    tagging.token_classifier.cache_clear()
    assert EntityTyper.load(tmp_path).predict("Marie Curie left.")[0].text == "Marie Curie"
    assert not kernelize.called
    transformers.AutoModel.from_pretrained(tiny["roberta"])
    assert kernelize.called  # so the mock is where transformers would have gone


class NoFloat64(TorchFunctionMode):
    """Refuses to put float64 on a named device, as Apple's GPUs do."""

    def __torch_function__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        placed = any(isinstance(a, torch.device) for a in (*arguments, *(options or {}).values()))
        assert not (placed and getattr(result, "dtype", None) == torch.float64), function
        return result


@pytest.mark.parametrize("options", [{}, {"model": "dsam", "objective": "pan-a"}])
def test_nothing_goes_to_the_device_in_float64(tiny, sample, options):
    with NoFloat64():
        typer = EntityTyper(encoder=tiny["bert"], epochs=1, **options).fit(sample.dev)
        assert typer.explain("Oslo froze.", span=(0, 4)).types


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("model", MODELS)
def test_a_step_leaves_no_tensor_on_the_cpu(tiny, sample, model, objective):
    """Meta tensors hold no numbers and refuse to mix with the CPU's, as a GPU's do."""
    meta, split = torch.device("meta"), sample.dev.head(6)
    job = EntityTyper(model, encoder=tiny["roberta"], objective=objective).plan(split)
    network = untrained_network(
        job.recipe, job.tree, job.origin.encoder, torch.full((len(job.tree),), 0.1)
    ).to(meta)
    feed = Feed(Examples(job.train), job.origin.encoder, meta)
    rows, targets = np.arange(len(split.mentions)), job.train.marks(job.tree).toarray()
    labels = torch.tensor(targets).float().to(meta), Shares.of(torch.tensor(rows, device=meta))
    loss = network(network.batch(feed, rows), *labels)
    loss.backward()
    assert loss.is_meta and network.objective.head.weight.grad.is_meta


@pytest.mark.parametrize("private_calls", [True, False])
def test_bfloat16_gives_float32s_answers_with_or_without_onednns_private_calls(
    saved, sample, in_float32, monkeypatch, private_calls
):
    with in_float32():
        expected = EntityTyper.load(saved, device="cpu").predictor.probabilities(
            sample.dev.head(20)
        )
    monkeypatch.setattr(hardware, "fast_dtype", lambda _: torch.bfloat16)
    monkeypatch.setattr(packing, "_can_fuse", packing._can_fuse.__wrapped__)
    if not private_calls:
        monkeypatch.setattr(torch.ops, "mkldnn", SimpleNamespace())
        assert not packing._can_fuse()
    found = EntityTyper.load(saved, device="cpu").predictor.probabilities(sample.dev.head(20))
    assert 0 < np.abs(found - expected).max() < 0.06


def test_the_gpu_check_runs_on_a_cpu_too(tiny):
    script = checkout() / "benchmarks" / "device_check.py"
    options = ["--device", "cpu", "--encoder", tiny["roberta"], "--sentences", "60"]
    printed = subprocess.check_output([sys.executable, script, *options], text=True)
    assert all(
        step in printed
        for step in ("first fit", "predict", "export", "12 stacked runs", "study of 24 runs")
    )


def test_cudas_fused_attention_gives_the_cpus_states(tiny, sample, monkeypatch):
    model = SpanModel(tunable_encoder(str(tiny["roberta"]), (-1,), CPU), SpanConfig().slot)
    placed = Examples(sample.dev).select(np.arange(9))
    expected, fused = model(placed).states, Mock(wraps=functional.scaled_dot_product_attention)
    monkeypatch.setattr(functional, "scaled_dot_product_attention", fused)
    monkeypatch.setattr(torch.Tensor, "is_cuda", property(lambda _: True), raising=False)
    torch.testing.assert_close(model(placed).states, expected)
    assert fused.call_count == 2
