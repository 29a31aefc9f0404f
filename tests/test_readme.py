"""The README's walk from a CSV to predictions, run as it is written but on the small encoder."""

import re
import shlex

import pandas as pd
import pytest

from fgtyping.cli import main
from fgtyping.encoders import SMALL_ENCODER
from fgtyping.environment import checkout


def test_from_a_csv_to_predictions(tmp_path, monkeypatch, capsys):
    section = (checkout() / "README.md").read_text().split("## From a CSV")[1].split("\n## ")[0]
    labels, new, commands, program = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "labels.csv").write_text(labels)
    (tmp_path / "new.csv").write_text(new)
    for line in commands.splitlines():
        _, *arguments = shlex.split(line, comments=True)
        with pytest.raises(SystemExit, match="^0$"):
            main(arguments + ["--encoder", SMALL_ENCODER] * (arguments[0] == "train"))
    assert pd.read_csv("typed.csv")["types"].tolist() == ["/location|/location/city"]
    exec(program)
    assert "['/location', '/location/city'] {" in capsys.readouterr().out
