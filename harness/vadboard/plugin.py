"""All that a plugin may import. The built-in datasets, readers, steps, metrics and models use nothing else."""

from vadboard._base.array_files import ARRAY_EXTENSIONS, UnreadableError, read_array_folder, read_arrays
from vadboard._base.arrays import Array, Bools, Floats, Ints, as_array, as_floats, digest
from vadboard._base.boxes import BOX_HEADINGS, BOX_LAYOUTS, box_areas, box_iou, corners_from, pairs_with_equal_keys
from vadboard._base.cells import whole_number
from vadboard._base.columns import Table
from vadboard._base.decoding import read_image
from vadboard._base.errors import InputError, blame, counted, listed, suggest
from vadboard._base.files import files_under, read_text
from vadboard._base.limits import check_values
from vadboard._base.names import NameMatcher
from vadboard._base.notes import note
from vadboard._base.rows import Row, Rows, read_rows
from vadboard._base.stacks import STACK_EXTENSIONS, Stack, find_stacks
from vadboard._base.table import FRAME_HEADINGS, VIDEO_HEADINGS, name_columns, read_numbers, read_table
from vadboard._base.threads import in_threads
from vadboard._base.video_files import frame_files, video_id, without_video_extension
from vadboard._contracts.component import ADDED_LATER, OPERATIONAL
from vadboard._contracts.dataset import Adapter, Dataset
from vadboard._contracts.demo import Demo, DemoFiles
from vadboard._contracts.findings import Findings, Mark
from vadboard._contracts.metric import Context, Curve, Metric, Output
from vadboard._contracts.model import FrameStream, in_batches, in_clips
from vadboard._contracts.perturbation import Perturbation
from vadboard._contracts.reader import Reader
from vadboard._contracts.source import Source
from vadboard._contracts.step import Step
from vadboard._contracts.tally import Mean, Outputs, Recount, Sums, Tally, Values, ratio
from vadboard._kinds.binary import BINARY, Labels
from vadboard._kinds.cost import COST, VideoCost
from vadboard._kinds.frames import FRAMES
from vadboard._kinds.kind import Alignment, Kind, Truth
from vadboard._kinds.region_boxes import Boxes
from vadboard._kinds.region_maps import Maps, VideoMaps
from vadboard._kinds.region_yields import BOXES, MAPS
from vadboard._kinds.regions import REGIONS
from vadboard._kinds.tracks import BoxRows, Size, Tracks
from vadboard._kinds.yields import SCORES, Recorded, Yields
from vadboard._registry.hookspecs import hookimpl

__all__ = [
    "ADDED_LATER",
    "ARRAY_EXTENSIONS",
    "BINARY",
    "BOXES",
    "BOX_HEADINGS",
    "BOX_LAYOUTS",
    "COST",
    "FRAMES",
    "FRAME_HEADINGS",
    "MAPS",
    "OPERATIONAL",
    "REGIONS",
    "SCORES",
    "STACK_EXTENSIONS",
    "VIDEO_HEADINGS",
    "Adapter",
    "Alignment",
    "Array",
    "Bools",
    "BoxRows",
    "Boxes",
    "Context",
    "Curve",
    "Dataset",
    "Demo",
    "DemoFiles",
    "Findings",
    "Floats",
    "FrameStream",
    "InputError",
    "Ints",
    "Kind",
    "Labels",
    "Maps",
    "Mark",
    "Mean",
    "Metric",
    "NameMatcher",
    "Output",
    "Outputs",
    "Perturbation",
    "Reader",
    "Recorded",
    "Recount",
    "Row",
    "Rows",
    "Size",
    "Source",
    "Stack",
    "Step",
    "Sums",
    "Table",
    "Tally",
    "Tracks",
    "Truth",
    "UnreadableError",
    "Values",
    "VideoCost",
    "VideoMaps",
    "Yields",
    "as_array",
    "as_floats",
    "blame",
    "box_areas",
    "box_iou",
    "check_values",
    "corners_from",
    "counted",
    "digest",
    "files_under",
    "find_stacks",
    "frame_files",
    "hookimpl",
    "in_batches",
    "in_clips",
    "in_threads",
    "listed",
    "name_columns",
    "note",
    "pairs_with_equal_keys",
    "ratio",
    "read_array_folder",
    "read_arrays",
    "read_image",
    "read_numbers",
    "read_rows",
    "read_table",
    "read_text",
    "suggest",
    "video_id",
    "whole_number",
    "without_video_extension",
]
