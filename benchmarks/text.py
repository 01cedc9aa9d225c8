"""BLEU, ROUGE-L and CIDEr on HIVAU-70k, whole process, against pycocoevalcap. Prints a table of docs/speed.md."""

import json
import sys
import tempfile
from pathlib import Path

from timing import SHARED, VADBOARD, heading, processes, report

LABELS = SHARED / "data/hivau-70k/merge_instruction_test_final.jsonl"
PEER = """
import json, sys
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

def read(path, key):
    return PTBTokenizer().tokenize({row["id"]: [{"caption": row[key]}] for row in map(json.loads, open(path))})

references, answers = read(sys.argv[1], "anwser"), read(sys.argv[2], "text")
print([scorer.compute_score(references, answers)[0] for scorer in (Bleu(4), Rouge(), Cider())])
"""

if __name__ == "__main__":
    heading()
    with LABELS.open() as file:
        rows = sorted(map(json.loads, file), key=lambda row: (row["type"], row["task"]))
    with tempfile.TemporaryDirectory() as scratch:
        # Each item is answered with its neighbour's reference, which is of the right length and style.
        answers = Path(scratch, "answers.jsonl")
        pairs = zip(rows, rows[1:] + rows[:1], strict=True)
        answers.write_text(
            "".join(json.dumps({"id": row["id"], "text": other["anwser"]}) + "\n" for row, other in pairs)
        )
        ours, peer = processes(
            [VADBOARD, "score", "hivau-70k", answers, "--data", LABELS, "--results", Path(scratch, "results")],
            [sys.executable, "-c", PEER, LABELS, answers],
        )
    what = "Three metrics with 1,000 draws, over pycocoevalcap with none"
    report(what, ours.seconds / peer.seconds, f"{ours.seconds:.2f} s, {peer.seconds:.2f} s", at_most=1)
