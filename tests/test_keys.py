"""A run's key follows what decides its result, and nothing else."""

import importlib
import os
import subprocess
import sys
import zlib
from dataclasses import replace
from importlib import import_module

from helpers import CPU

from fgtyping import EntityTyper
from fgtyping.datasets.ontology import Ontology
from fgtyping.dsam import DSAMConfig
from fgtyping.experiments.runs import Run
from fgtyping.training.job import prepare
from fgtyping.training.keys import key_of
from fgtyping.training.options import checked

OWN = """
from fgtyping.attention import NoAttention

SCALE = 2

def scaled(scores):
    from own_helper import shift
    return SCALE * scores + shift()

class Mine(NoAttention):
    def forward(self, prepared, hidden, position):
        return scaled(prepared[0]) + 1
"""
HELPER = "def shift():\n    return 0\n"


def test_an_edit_to_a_users_code_changes_the_key_and_a_comment_does_not(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def key(own=OWN, helper=HELPER):
        for name, source in (("own", own), ("own_helper", helper)):
            (tmp_path / f"{name}.py").write_text(source)
            os.utime(tmp_path / f"{name}.py", (0, zlib.crc32(source.encode()) % 10**6))
            monkeypatch.delitem(sys.modules, name, raising=False)
        importlib.invalidate_caches()
        return key_of(DSAMConfig(attention=import_module("own").Mine))

    first = key()
    assert key(OWN.replace("position):", 'position):  # why\n        """What."""')) == first
    edits = [
        OWN.replace("+ 1", "+ 3"),
        OWN.replace("SCALE = 2", "SCALE = 3"),
        OWN.replace("* s", "/ s"),
    ]
    assert len({first, *map(key, edits), key(helper=HELPER.replace("0", "1"))}) == 5


def test_code_without_a_source_is_told_apart_too():
    def key(body):
        exec(f"def probe(typer, train):\n    return {body}", names := {"__name__": "__main__"})
        return key_of(names["probe"])

    assert key("train[1:]") == key("train[1:]") != key("train[2:]")


def test_the_packages_own_plumbing_is_no_part_of_a_key(sample, tiny, monkeypatch):
    options = [None, checked(encoder=tiny["bert"])]
    runs = [Run(asked, sample.train, sample.dev, sample.test) for asked in options]
    before = [run.key("cpu") for run in runs]
    monkeypatch.setattr("fgtyping.training.checkpoints.INTERVAL", 1)
    assert [run.key("cpu") for run in runs] == before
    spelled_out = checked(encoder=tiny["bert"], batch_size=64, seed=0)
    assert replace(runs[1], asked=spelled_out).key("cpu") == before[1]


def test_a_jobs_key_covers_the_start_the_types_and_the_targets(sample, tiny):
    def key(start=None, tree=sample.ontology, targets=None):
        asked = checked("span", encoder=tiny["bert"], objective="plain")
        return prepare(
            asked, sample.dev, sample.test, CPU, ontology=tree, start=start, targets=targets
        ).key

    starts = [
        EntityTyper(encoder=tiny["bert"], ontology={"a": text, "b": None}).fit().fitted
        for text in ("one", "the")
    ]
    described = Ontology(sample.ontology.types, descriptions={"/person": "a human"})
    marks = sample.dev.marks(sample.ontology)
    keys = [
        key(),
        *map(key, starts),
        key(tree=described),
        key(targets=marks * 0.5),
        key(targets=marks * 0.6),
    ]
    assert len(set(keys)) == 6 and key() == keys[0]


SCRIPT = """
from dataclasses import dataclass
from fgtyping.mention_model import WordModelConfig
from fgtyping.training.keys import key_of

@dataclass(frozen=True, kw_only=True)
class Mine(WordModelConfig):
    steps: int = 2

    def build(self):
        return {"a", "b", self.steps}

print(key_of(Mine()), key_of(Mine(steps=3)))
"""


def test_a_scripts_own_config_has_the_same_key_in_every_process(tmp_path):
    (script := tmp_path / "study.py").write_text(SCRIPT)
    os.utime(script, (0, 0))
    first, second = (
        subprocess.check_output(
            [sys.executable, script], env=os.environ | {"PYTHONHASHSEED": seed}
        ).split()
        for seed in "12"
    )
    assert first == second and len(set(first)) == 2
