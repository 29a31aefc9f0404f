"""The package as users install it: in a clean environment, outside the checkout, without nbdev."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fgtyping.base.folders import checkout

ROOT = checkout()
SOURCES = [
    "fgtyping",
    "nbs",
    "settings.ini",
    "setup.py",
    "pyproject.toml",
    "MANIFEST.in",
    "README.md",
]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    finished = subprocess.run(
        command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A git repository with a copy of the sources."""
    folder = tmp_path_factory.mktemp("source")
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    shutil.copy(ROOT / ".gitignore", folder)
    for command in (["init"], ["add", "."], ["commit", "--message", "Sources"]):
        run("git", "-c", "user.name=test", "-c", "user.email=", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def programs(source, tmp_path_factory):
    """The bin folder of a new environment with the wheel, built by way of the sdist."""
    folder = tmp_path_factory.mktemp("installed")
    run(sys.executable, "-m", "build", "--outdir", folder, cwd=source)
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    [wheel], pins = folder.glob("*.whl"), ROOT / "requirements.lock"
    run("venv/bin/pip", "install", "--no-compile", "-c", pins, f"{wheel}[reports]", cwd=folder)
    yield folder / "venv" / "bin"
    shutil.rmtree(folder)


def test_the_wheel_trains_predicts_and_reports(programs, tiny, tmp_path):
    assert not (programs / "nbdev_export").exists()
    program, encoder = programs / "fgtyping", ["--encoder", tiny["roberta"]]
    run(program, "train", "sample", "--out", "typer", "--epochs", "1", *encoder, cwd=tmp_path)
    (tmp_path / "new.csv").write_text("text,mention\nThe train stops in Ghent.,Ghent\n")
    [mention] = json.loads(run(program, "predict", "typer", "new.csv", cwd=tmp_path))["mentions"]
    assert (mention["start"], mention["end"]) == (19, 24) and mention["types"]
    run(program, "report", "ablation", "--dataset", "sample", "--quick", *encoder, cwd=tmp_path)
    assert "DSAM-NoDC" in (tmp_path / "reports/scratch/ablation/sample/README.md").read_text()


OWN_STUDY = """
from torch import nn

from fgtyping import load_dataset, run_study
from fgtyping.attention import ContextAttention


class Linear(ContextAttention):
    def __init__(self, word_size, state_size, positions):
        super().__init__(word_size, state_size, positions)
        self.score = nn.Linear(word_size, 1)

    def forward(self, prepared, hidden, position):
        return self.score(prepared[0])[..., 0]


variants = {"DSAM": {}, "Linear": {"attention": Linear}}
options = {"seeds": 2, "epochs": 2, "encoder": "encoder", "output": "study"}
print(run_study(load_dataset("my-corpus"), variants, **options).results().to_json(orient="records"))
"""


def test_a_researcher_studies_their_own_attention_and_corpus(programs, tiny, tmp_path):
    shutil.copytree(tiny["bert"], tmp_path / "encoder")
    (corpus := tmp_path / "my-corpus").mkdir()
    for part, count in {"train": 40, "dev": 10, "test": 10}.items():
        rows = (f"In {part} {n} we saw Ada{n % 2}.,Ada{n % 2},/kind/{n % 2}" for n in range(count))
        (corpus / f"{part}.csv").write_text("\n".join(["text,mention,types", *rows]))
    (tmp_path / "study.py").write_text(OWN_STUDY)
    runs = json.loads(run(programs / "python", "study.py", cwd=tmp_path))
    assert [(r["dataset"], r["variant"]) for r in runs[1:3]] == [
        ("my-corpus", "DSAM"),
        ("my-corpus", "Linear"),
    ]
    assert len({r["run"] for r in runs}) == 4


def test_a_git_url_installs_the_same_files(programs, source, tmp_path):
    def files(folder):
        return {p.relative_to(folder) for p in folder.rglob("*") if "__pycache__" not in p.parts}

    run(programs / "pip", "install", "--no-deps", "-t", ".", f"git+{source.as_uri()}", cwd=tmp_path)
    [installed] = programs.parent.glob("lib/*/site-packages/fgtyping")
    assert Path("notebooks/ablation.ipynb") in files(installed) == files(tmp_path / "fgtyping")
