"""The docs' examples, run as they are written but trained for one step."""

import re
import shlex
import subprocess
import sys

import pandas as pd
import pytest

from fgtyping.base.folders import checkout
from fgtyping.training import planning


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (checkout() / page).read_text(), re.DOTALL)


def test_the_readme(run, tmp_path, monkeypatch, capsys):
    tables = ["labels.csv", "new.csv"]
    monkeypatch.setattr(planning, "TUNED_EPOCHS", planning.Scaled(1, 1, 1))
    monkeypatch.chdir(tmp_path)
    names, printed = {}, []
    for language, code in blocks("README.md"):
        if language == "csv":
            (tmp_path / tables.pop(0)).write_text(code)
        elif language == "python":
            exec(code, names)
            printed.append(capsys.readouterr().out)
        for command in re.findall(r"^fgtyping (.*)", code, re.MULTILINE):
            run(*shlex.split(command, comments=True))
    assert "Warsaw ['/location', '/location/city']" in printed[0]
    assert pd.read_csv("typed.csv")["types"].tolist() == ["/location|/location/city"]
    assert "['/location', '/location/city'] {" in printed[2]
    assert printed[1] == "[('insulin', 'drug'), ('diabetes', 'disease')]\n"


def test_the_examples_of_extending(tiny, tmp_path):
    program = "\n".join(code for _, code in blocks("docs/extending.md"))
    small = f"encoder={str(tiny['bert'])!r}, epochs=1"
    program = program.replace('baseline="DSAM"', f"seeds=1, workers=1, {small}")
    program = program.replace("(MeanContextConfig())", f"(MeanContextConfig(), {small})")
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert "\nLinear " in printed and "'mentions': 202" in printed


@pytest.mark.parametrize(
    "page", ["README.md", "CHANGELOG.md", *checkout().glob("docs/*.md")], ids=str
)
def test_links_lead_somewhere(page):
    page = checkout() / page
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
