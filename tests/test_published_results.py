"""The results in the repository, and the tables that the docs show of them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import vadboard

ROOT = Path(__file__).resolve().parents[1]


def test_the_readmes_show_the_stored_results():
    assert vadboard.leaderboard("ucf-crime", results=ROOT / "results").render() in (ROOT / "README.md").read_text()
    both = vadboard.leaderboard(["ucf-crime", "shanghaitech"], results=ROOT / "results")
    assert both.render("markdown") in (ROOT / "results/README.md").read_text()


def test_the_stored_results_are_what_the_real_scores_give(data):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", ROOT / "results/rebuild.sh", data, "again"], check=True, env={**os.environ, "PATH": path})
    stored, again = (vadboard.leaderboard(results=folder) for folder in (ROOT / "results", "again"))
    assert len(stored.results) == 10
    assert stored.render() == again.render()


def test_the_figures_that_the_docs_quote(data):
    def percent(dataset, scores, **options):
        values = vadboard.Evaluator(dataset, data=data / dataset / "labels", **options)(scores)
        return [round(100 * value, 1) for value in values.values()]

    constant = np.zeros(1_111_808)
    metrics = ["ap", "ap-trapezoid", "auc-macro-padded"]
    assert percent("ucf-crime", constant, order="sorted", metrics=metrics) == [7.6, 53.8, 76.0]
    memae, options = np.load(data / "ucsd-ped2/scores/memae.npy"), {"order": "sorted", "pad": (8, 7), "metrics": "auc"}
    assert percent("ucsd-ped2", memae, steps="trim:first=8,last=7", **options) == [69.6]
    assert percent("ucsd-ped2", memae, steps=["trim:first=8,last=7", "minmax"], **options) == [93.4]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
