"""The built-in metrics, readers, steps, models, judges and perturbations."""

from vadboard.plugin import hookimpl


def _late(package: str, targets: dict[str, str]) -> dict[str, str]:
    return {name: f"vadboard_plugins.{package}.{target}" for name, target in targets.items()}


@hookimpl
def vadboard_metrics() -> dict[str, str]:
    return _late(
        "metrics",
        {
            "accuracy": "thresholded:Accuracy",
            "ap": "precision:Ap",
            "ap-trapezoid": "precision:ApTrapezoid",
            "auc": "roc:Auc",
            "auc-anomalous": "by_video:AucAnomalous",
            "auc-macro": "by_video:AucMacro",
            "auc-macro-padded": "by_video:AucMacroPadded",
            "auc-video": "by_video:AucVideo",
            "bleu": "text.overlap:Bleu",
            "bleu-sentence": "text.overlap:BleuSentence",
            "choice-accuracy": "text.choices:ChoiceAccuracy",
            "cider": "text.overlap:Cider",
            "coco": "objects.average_precision:Coco",
            "coco-by-class": "objects.average_precision:CocoByClass",
            "coco-keypoints": "objects.average_precision:CocoKeypoints",
            "coco-segm": "objects.average_precision:CocoSegm",
            "coco-segm-by-class": "objects.average_precision:CocoSegmByClass",
            "cost": "cost:Cost",
            "detection-calibration": "objects.operating_point:DetectionCalibration",
            "detection-errors": "objects.operating_point:DetectionErrors",
            "detection-f1": "objects.operating_point:DetectionF1",
            "edr": "events:Edr",
            "eer": "roc:Eer",
            "event-f1": "events:EventF1",
            "far": "thresholded:Far",
            "grounding": "text.grounding:Grounding",
            "llm-judge": "text.judged:LlmJudge",
            "meteor": "text.meteor:Meteor",
            "meteor-java": "text.meteor:MeteorJava",
            "mllm-judge": "text.judged:MllmJudge",
            "pauc": "roc:PartialAuc",
            "pixel-auc": "regions.pixels:PixelAuc",
            "rbdc": "regions.criteria:Rbdc",
            "rbdr": "regions.criteria:Rbdr",
            "rouge": "text.overlap:Rouge",
            "rouge-l": "text.overlap:RougeL",
            "tbdc": "regions.criteria:Tbdc",
            "tbdr": "regions.criteria:Tbdr",
            "temporal-map": "events:TemporalMap",
            "tpr-at-fpr": "roc:TprAtFpr",
            "voc": "objects.average_precision:Voc",
            "voc-11": "objects.average_precision:Voc11",
            "voc-11-by-class": "objects.average_precision:Voc11ByClass",
            "voc-by-class": "objects.average_precision:VocByClass",
        },
    )


@hookimpl
def vadboard_readers() -> dict[str, str]:
    return _late(
        "readers",
        {
            "answers": "answers:Answers",
            "arrays": "frame_arrays:Arrays",
            "coco": "coco_results:CocoResults",
            "frame-table": "frame_table:FrameTable",
            "image-boxes": "image_boxes:ImageBoxes",
            "maps": "maps:ScoreMaps",
            "text": "frame_arrays:Text",
            "video-boxes": "video_boxes:VideoBoxes",
            "yolo": "image_boxes:YoloBoxes",
        },
    )


@hookimpl
def vadboard_steps() -> dict[str, str]:
    return _late(
        "steps",
        {
            "gaussian": "smoothing:Gaussian",
            "median": "smoothing:Median",
            "minmax": "scaling:MinMax",
            "sigmoid": "scaling:Sigmoid",
            "trim": "trim:Trim",
        },
    )


@hookimpl
def vadboard_models() -> dict[str, str]:
    return _late(
        "models",
        {
            "constant": "sanity:constant",
            "flow": "flow:Flow",
            "frame-diff": "frame_diff:FrameDiff",
            "mog2": "mog2:Mog2",
            "random": "sanity:Random",
        },
    )


@hookimpl
def vadboard_judges() -> dict[str, str]:
    return _late("judges", {"openai": "openai_server:OpenAiServer"})


@hookimpl
def vadboard_perturbations() -> dict[str, str]:
    names = ("blur", "brightness", "drop", "jpeg", "noise")
    return _late("perturbations", {name: f"degrade:{name.title()}" for name in names})


@hookimpl
def vadboard_audits() -> dict[str, str]:
    return _late("audits", {"frames": "frames:FrameAudit"})
