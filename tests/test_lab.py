"""The explore notebook as a newcomer meets it. Screenshots go to reports/scratch/lab/."""

import io
import os

import pytest
from lab import CHROMIUM, PANELS, open_lab
from matplotlib.image import imread
from playwright.sync_api import expect

from fgtyping.base.folders import reports_folder

pytestmark = pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="needs Chromium")


@pytest.fixture(scope="module")
def lab():
    with open_lab() as opened:
        expect(opened.page.locator(".jp-OutputArea-output img")).to_have_count(len(PANELS))
        opened.run_all()
        yield opened


def test_it_opens_on_a_typed_paragraph(lab):
    panel = lab.panel("paragraph")
    expect(panel.locator("mark").first).to_contain_text("Marie Curie")
    panel.get_by_label("Types").fill("city")
    panel.get_by_label("Types").press("Enter")
    expect(panel.locator("mark")).to_have_text(["Warsaw city"])
    assert not lab.page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count()


def test_a_type_lists_its_mentions(lab):
    panel = lab.panel("types")
    panel.get_by_label("Type").select_option(label="/location/city")
    expect(panel.locator("tr:has(mark)").filter(has_not_text="/location/city")).to_have_count(0)
    expect(panel.locator("mark")).to_have_count(8)


def test_a_typed_sentence_is_scored_and_stays_text(lab):
    panel = lab.panel("sentence")
    panel.get_by_label("Sentence").fill("The <b>ferry</b> to New York costs $5 or $6.")
    panel.get_by_label("Sentence").press("Enter")
    expect(panel.locator("caption b")).to_have_text("New York")
    panel.get_by_label("up to").select_option(label="New")
    expect(panel.locator("caption b")).to_have_text("New")
    expect(panel.locator("table").last).to_contain_text("< b > ferry")
    assert not panel.locator("mjx-container").count()


def test_errors_and_differences_can_be_filtered(lab):
    errors, compare = lab.panel("errors"), lab.panel("compare")
    errors.get_by_label("Gold").select_option(label="/person")
    expect(errors.locator("tr:has(mark)").filter(has_not_text="/person")).to_have_count(0)
    expect(errors.locator("mark").first).to_be_visible()
    compare.get_by_label("Second").select_option(label="DSAM")
    expect(compare).to_contain_text("No mention fits.")
    compare.get_by_label("Second").select_option(index=1)
    expect(compare.locator("mark").first).to_be_visible()


def test_another_entity_has_another_bag(lab):
    panel = lab.panel("bags")
    before = panel.locator("mark").first.inner_text()
    panel.get_by_label("Entity").select_option(index=1)
    expect(panel.locator("mark").first).not_to_have_text(before)


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_every_panel_takes_the_theme(lab, theme):
    lab.theme(theme)
    (folder := reports_folder() / "scratch" / "lab").mkdir(parents=True, exist_ok=True)
    for name in PANELS:
        (folder / f"{name}-{theme.lower()}.png").write_bytes(picture := lab.picture(name))
        brightness = imread(io.BytesIO(picture))[..., :3].mean(2)
        assert (brightness.mean() > 0.7) if theme == "Light" else (brightness.mean() < 0.3)
        assert brightness.max() - brightness.min() > 0.6
    assert not lab.errors


def test_without_its_kernel_the_notebook_shows_still_views_and_no_error(lab):
    expect(lab.page.locator(".fgtyping-still:visible")).to_have_count(0)
    lab.command("docmanager:save")
    lab.page.get_by_text("Saving completed").wait_for()
    lab.command("notebook:shutdown-kernel")
    lab.page.get_by_text("No Kernel").first.wait_for()
    lab.page.reload()
    expect(lab.page.locator(".fgtyping-still:visible")).to_have_count(len(PANELS))
    expect(lab.page.get_by_text("widget").filter(visible=True)).to_have_count(0)
