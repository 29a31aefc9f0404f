"""docs/tutorial.md as it is written, with its panel worked in a browser."""

import json
import os
import re
import shlex
import shutil

import pandas as pd
import pytest
from lab import CHROMIUM, ROOT, open_lab
from label_studio_sdk.label_interface import LabelInterface
from playwright.sync_api import expect

from fgtyping.base.folders import reports_folder

pytestmark = pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="needs Chromium")
PAGE = (ROOT / "docs" / "tutorial.md").read_text()


def label_in_a_browser(folder):
    notebook = json.loads((ROOT / "nbs" / "label.ipynb").read_text())
    notebook["cells"][-1]["source"] = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
    (folder / "label.ipynb").write_text(json.dumps(notebook))
    with open_lab(folder / "label.ipynb") as lab:
        shutil.copytree(folder / "docs", lab.folder / "docs")
        lab.run_all(["the panel"])
        panel = lab.page.locator(".fgtyping-labeller")
        words, marks = panel.locator(".word"), panel.locator("mark")
        guessed = marks.all_inner_texts()

        def press(*keys, shows):
            for key in keys:
                lab.page.keyboard.press(key)
            expect(panel.locator(".status")).to_contain_text(shows, timeout=120_000)

        words.nth(0).drag_to(words.nth(1))
        panel.get_by_role("button", name="drug").click()
        expect(marks.first).to_have_text(re.compile(r"\S+ ?\S+drug"))
        press("t", "c", "i", "Enter", shows="0 text(s)")
        expect(marks.first).to_contain_text("city")
        press("Delete", "ArrowRight", "Shift+ArrowRight", "5", shows="0 text(s)")
        expect(marks.first).to_contain_text("person")
        press("Enter", shows="1 text(s)")
        press("b", shows="0 text(s)")
        expect(marks.first).to_contain_text("person")
        assert marks.all_inner_texts() != guessed
        skipped = words.all_inner_texts()
        press("s", shows="0 text(s)")
        expect(words).not_to_have_text(skipped)
        for count in range(1, 11):
            expect(panel.locator(".status")).to_contain_text(f"{count - 1} text(s)")
            press("Enter", shows=f"{count} text(s)")
        panel.get_by_role("button", name="Retrain").click()
        expect(panel.locator("svg circle")).to_have_count(2, timeout=300_000)
        (shots := reports_folder() / "scratch" / "lab").mkdir(parents=True, exist_ok=True)
        lab.page.screenshot(path=shots / "label.png")
        assert not lab.errors
        shutil.copy(lab.folder / "labels.jsonl", folder)


def test_from_a_folder_of_texts_to_label_studio(run, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "tutorial-texts", tmp_path / "docs" / "tutorial-texts")
    monkeypatch.chdir(tmp_path)
    tag, train, *rest = map(shlex.split, re.findall(r"^fgtyping (.*)", PAGE, re.MULTILINE))
    run(*tag)
    found = pd.read_csv("found.csv").set_index("mention")["type"]
    assert found[["metformin", "measles", "Ghent"]].tolist() == ["drug", "disease", "city"]
    label_in_a_browser(tmp_path)
    run(*train, "--epochs", 2)
    assert "a mean over types" in [run(*command) for command in rest][0]
    interface, tasks = (
        LabelInterface((tmp_path / "tasks.xml").read_text()),
        json.loads((tmp_path / "tasks.json").read_text()),
    )
    assert len(tasks) == 15 and all(interface.validate_prediction(*t["predictions"]) for t in tasks)
    assert sum(len(t["predictions"][0]["result"]) for t in tasks) > 20
