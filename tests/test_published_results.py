"""The results in the repository, and the tables that the docs show of them."""

import re
from pathlib import Path

import numpy as np
import pytest

import vadboard

ROOT = Path(__file__).resolve().parents[1]


def test_the_readmes_show_the_stored_results():
    assert vadboard.leaderboard("ucf-crime", results=ROOT / "results").render() in (ROOT / "README.md").read_text()
    both = vadboard.leaderboard(["ucf-crime", "shanghaitech"], results=ROOT / "results", stacked=True)
    assert both.render("markdown") in (ROOT / "results/README.md").read_text()


def test_the_stored_results_are_what_the_real_scores_give(data):
    vadboard.bench(ROOT / "results/benchmark.toml", root=data, results="again")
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


def test_which_real_models_are_separable():
    models = ["vadtree-coarse-refined", "vadtree-fine-refined", "vadtree-fine"]
    near, far, _ = vadboard.compare("ucf-crime", models, results=ROOT / "results", metrics="auc").comparisons
    assert (near.b, far.b) == tuple(models[1:])
    assert far.p_adjusted < 0.05 < near.p


def test_two_copies_of_a_real_model_give_p_1(data):
    path = data / "ucf-crime/scores/vadtree-fine.npz"
    vadboard.score("ucf-crime", {"a": path, "b": path}, data=data / "ucf-crime/labels", metrics="auc")
    (same,) = vadboard.compare("ucf-crime", ["a", "b"]).comparisons
    assert (same.difference, same.p, same.wins, same.losses, same.ties) == (0, 1, 0, 0, 140)


def test_the_audit_of_real_scores(data):
    options = {"order": "sorted", "pad": (8, 7), "steps": "trim:first=8,last=7"}
    ped2 = vadboard.audit("ucsd-ped2", data / "ucsd-ped2/scores/memae.npy", data=data / "ucsd-ped2/labels", **options)
    assert [round(100 * ped2[name].values["memae"], 1) for name in ("auc", "auc, scaled by video")] == [69.6, 93.4]
    for dataset, frames, knowing in (("ucf-crime", 1_111_808, 81.6), ("msad", 146_408, 89.5)):
        report = vadboard.audit(dataset, {"m": np.zeros(frames)}, data=data / dataset / "labels", order="sorted")
        assert round(100 * report["auc"].baselines["knows which videos"], 1) == knowing
