"""All that a plugin may import. The built-in datasets, readers, steps, metrics and models use nothing else."""

from vadboard._base.array_files import ARRAY_EXTENSIONS, UnreadableError, read_array_folder, read_arrays
from vadboard._base.arrays import Array, Bools, Floats, Ints, as_floats, digest
from vadboard._base.boxes import BOX_HEADINGS, BOX_LAYOUTS, box_areas, corners_from, pairs_with_equal_keys
from vadboard._base.cells import whole_number
from vadboard._base.columns import Table
from vadboard._base.decoding import measure_video, read_image
from vadboard._base.documents import read_class_names, read_json
from vadboard._base.errors import InputError, RunError, blame, counted, listed, suggest
from vadboard._base.excerpts import Span, chosen_frames, frames_for
from vadboard._base.files import check_text_size, files_under, read_text, write_atomically
from vadboard._base.forking import fill_in_halves
from vadboard._base.images import image_size, images_under, without_image_extension
from vadboard._base.limits import check_values
from vadboard._base.names import NameMatcher
from vadboard._base.notes import note
from vadboard._base.ordering import Coded, is_first, placements, places_in_runs, stable_order
from vadboard._base.records import RECORD_EXTENSIONS, Record, field_name, json_values, read_records
from vadboard._base.rle import checked_masks
from vadboard._base.row_ids import class_key, distinct_cells, label_keys, sorted_ids
from vadboard._base.rows import Row, Rows, read_rows
from vadboard._base.stacks import STACK_EXTENSIONS, Stack, find_stacks
from vadboard._base.table import FRAME_HEADINGS, VIDEO_HEADINGS, has_header, name_columns, read_numbers, read_table
from vadboard._base.threads import in_threads, side_by_side
from vadboard._base.video_files import frame_files, video_id, video_key, without_video_extension
from vadboard._contracts.audit import Audit, Variant
from vadboard._contracts.component import ADDED_LATER, OPERATIONAL
from vadboard._contracts.dataset import Adapter, Dataset
from vadboard._contracts.demo import Demo, DemoFiles
from vadboard._contracts.findings import Findings, Mark
from vadboard._contracts.judge import JUDGE, ChosenJudge, Judge, NoVerdictError, Prompt, Reply
from vadboard._contracts.metric import Context, Metric, Surroundings
from vadboard._contracts.model import FrameStream, in_batches, in_clips
from vadboard._contracts.outputs import Curve, Drawing, Guide, Output
from vadboard._contracts.perturbation import Perturbation
from vadboard._contracts.reader import Reader
from vadboard._contracts.source import Source
from vadboard._contracts.step import Step
from vadboard._contracts.tally import Mean, Outputs, Recount, Sums, Tally, Values, ratio
from vadboard._kinds.binary import BINARY, Labels
from vadboard._kinds.class_naming import Categories, ClassNaming
from vadboard._kinds.classes import CLASSES, LABEL_SETS, ClassScores, RowClasses
from vadboard._kinds.cost import COST, VideoCost
from vadboard._kinds.detection_records import record_type, rows_of_records, typed_batches
from vadboard._kinds.detection_yields import DETECTIONS
from vadboard._kinds.detections import DetectionRows, Detections
from vadboard._kinds.frames import FRAMES
from vadboard._kinds.kind import Alignment, Asking, Kind, Truth
from vadboard._kinds.object_truth import Instances, Objects, TrueObjects
from vadboard._kinds.objects import KEYPOINTS, OBJECT_MASKS, OBJECTS
from vadboard._kinds.pictures import PICTURE_EXTENSIONS, PICTURES, Pictures, pictures_under
from vadboard._kinds.region_boxes import Boxes
from vadboard._kinds.region_maps import Maps, VideoMaps
from vadboard._kinds.region_yields import BOXES, MAPS
from vadboard._kinds.regions import REGIONS
from vadboard._kinds.tabular import BINARY_ROWS, VALUES, InOrder, RowLabels, RowValues
from vadboard._kinds.texts import LETTERS, TEXT, Answer, TextItem, Texts
from vadboard._kinds.tracks import BoxRows, Size, Tracks
from vadboard._kinds.yields import SCORES, Recorded, Yields
from vadboard._registry.hookspecs import hookimpl

__all__ = [
    "ADDED_LATER",
    "ARRAY_EXTENSIONS",
    "BINARY",
    "BINARY_ROWS",
    "BOXES",
    "BOX_HEADINGS",
    "BOX_LAYOUTS",
    "CLASSES",
    "COST",
    "DETECTIONS",
    "FRAMES",
    "FRAME_HEADINGS",
    "JUDGE",
    "KEYPOINTS",
    "LABEL_SETS",
    "LETTERS",
    "MAPS",
    "OBJECTS",
    "OBJECT_MASKS",
    "OPERATIONAL",
    "PICTURES",
    "PICTURE_EXTENSIONS",
    "RECORD_EXTENSIONS",
    "REGIONS",
    "SCORES",
    "STACK_EXTENSIONS",
    "TEXT",
    "VALUES",
    "VIDEO_HEADINGS",
    "Adapter",
    "Alignment",
    "Answer",
    "Array",
    "Asking",
    "Audit",
    "Bools",
    "BoxRows",
    "Boxes",
    "Categories",
    "ChosenJudge",
    "ClassNaming",
    "ClassScores",
    "Coded",
    "Context",
    "Curve",
    "Dataset",
    "Demo",
    "DemoFiles",
    "DetectionRows",
    "Detections",
    "Drawing",
    "Findings",
    "Floats",
    "FrameStream",
    "Guide",
    "InOrder",
    "InputError",
    "Instances",
    "Ints",
    "Judge",
    "Kind",
    "Labels",
    "Maps",
    "Mark",
    "Mean",
    "Metric",
    "NameMatcher",
    "NoVerdictError",
    "Objects",
    "Output",
    "Outputs",
    "Perturbation",
    "Pictures",
    "Prompt",
    "Reader",
    "Record",
    "Recorded",
    "Recount",
    "Reply",
    "Row",
    "RowClasses",
    "RowLabels",
    "RowValues",
    "Rows",
    "RunError",
    "Size",
    "Source",
    "Span",
    "Stack",
    "Step",
    "Sums",
    "Surroundings",
    "Table",
    "Tally",
    "TextItem",
    "Texts",
    "Tracks",
    "TrueObjects",
    "Truth",
    "UnreadableError",
    "Values",
    "Variant",
    "VideoCost",
    "VideoMaps",
    "Yields",
    "as_floats",
    "blame",
    "box_areas",
    "check_text_size",
    "check_values",
    "checked_masks",
    "chosen_frames",
    "class_key",
    "corners_from",
    "counted",
    "digest",
    "distinct_cells",
    "field_name",
    "files_under",
    "fill_in_halves",
    "find_stacks",
    "frame_files",
    "frames_for",
    "has_header",
    "hookimpl",
    "image_size",
    "images_under",
    "in_batches",
    "in_clips",
    "in_threads",
    "is_first",
    "json_values",
    "label_keys",
    "listed",
    "measure_video",
    "name_columns",
    "note",
    "pairs_with_equal_keys",
    "pictures_under",
    "placements",
    "places_in_runs",
    "ratio",
    "read_array_folder",
    "read_arrays",
    "read_class_names",
    "read_image",
    "read_json",
    "read_numbers",
    "read_records",
    "read_rows",
    "read_table",
    "read_text",
    "record_type",
    "rows_of_records",
    "side_by_side",
    "sorted_ids",
    "stable_order",
    "suggest",
    "typed_batches",
    "video_id",
    "video_key",
    "whole_number",
    "without_image_extension",
    "without_video_extension",
    "write_atomically",
]
