"""A million rows with 1,000 draws, from the files, against a scikit-learn loop. Prints a table of docs/speed.md."""

import tempfile
from pathlib import Path

import numpy as np
from sklearn import metrics

from timing import VADBOARD, calls, heading, processes, report

ROWS, DRAWS = 1_000_000, 1000

if __name__ == "__main__":
    heading()
    random = np.random.default_rng(0)
    labels = random.random(ROWS) < 0.1
    scores = (1 / (1 + np.exp(2 - 2 * labels - random.normal(size=ROWS)))).round(6)

    def one_draw() -> None:
        rows = random.integers(ROWS, size=ROWS)
        true, own = labels[rows], scores[rows]
        metrics.confusion_matrix(true, own > 0.5)
        metrics.roc_auc_score(true, own)
        metrics.brier_score_loss(true, own)

    with tempfile.TemporaryDirectory() as scratch:
        for name, column in (("label", labels.astype(int)), ("score", scores)):
            lines = (f"{row},{cell}\n" for row, cell in enumerate(column.tolist()))
            Path(scratch, f"{name}.csv").write_text(f"id,{name}\n" + "".join(lines))
        files = [Path(scratch, "score.csv"), "--data", Path(scratch, "label.csv"), "--results", Path(scratch, "out")]
        (ours,) = processes(
            [VADBOARD, "score", "table", *files, "-m", "confusion", "-m", "auc", "-m", "brier"], repeats=3
        )
    loop = DRAWS * calls(one_draw, repeats=9)[0]
    detail = f"{ours.seconds:.1f} s; the loop {loop:.0f} s, from the median of 9 draws"
    report("A scikit-learn loop on arrays, over vadboard from the files", loop / ours.seconds, detail, at_least=100)
    report("Its peak memory, MB", ours.megabytes, "", at_most=500)
