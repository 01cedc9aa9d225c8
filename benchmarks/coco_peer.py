"""One COCO evaluator's usual script: python coco_peer.py PACKAGE TRUTH.json DETECTIONS.json bbox|segm"""

import json
import sys
from importlib import import_module

package, truth_file, detections_file, shape = sys.argv[1:]
if package == "pycocotools":
    dataset, evaluator = import_module("pycocotools.coco").COCO, import_module("pycocotools.cocoeval").COCOeval
else:
    module = import_module(package)
    dataset, evaluator = module.COCO, getattr(module, "COCOeval_faster", None) or module.COCOeval
truth = dataset(truth_file)
evaluation = evaluator(truth, truth.loadRes(detections_file), shape)
evaluation.evaluate()
evaluation.accumulate()
evaluation.summarize()
print(json.dumps([float(value) for value in evaluation.stats[:12]]))
