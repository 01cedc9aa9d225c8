"""Loads and fits models in a worker, once."""

import inspect
import sys
import threading
import traceback
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from vadboard._base.arrays import as_array
from vadboard._base.decoding import Decoder, VideoError
from vadboard._base.errors import InputError, blame
from vadboard._base.notes import collect_notes
from vadboard._contracts.model import FrameStream
from vadboard._kinds.yields import SCORES, Yields
from vadboard._registry.registry import Registry
from vadboard._run.broadcast import Broadcast
from vadboard._run.cache import claiming
from vadboard._run.entry_file import DamagedError, check_entry, read_entry, writing_entry
from vadboard._run.jobs import ModelJob, Task, current_model, instantiate

_CORE = str(Path(__file__).parents[1])
# By thread, since an executor's threads must not share a model that has state.
_worker = threading.local()
_alive: "weakref.WeakSet[LoadedModel]" = weakref.WeakSet()


class ModelError(Exception):
    """A model raised, or gave something that is no prediction."""


def describe(error: BaseException) -> str:
    """What was raised and, if that was outside vadboard, the last line of the user's own code that it passed."""
    if isinstance(error, ModelError | InputError):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_CORE)]
    own = [frame for frame in frames if not frame.filename.startswith((sys.prefix, sys.base_prefix, "<"))] or frames
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}{place}"


class LoadedModel:
    def __init__(self, model: Any, arguments: Mapping[str, Any], notes: list[str]) -> None:
        self.yields: Yields = getattr(model, "yields", SCORES)
        self.notes = notes
        self._model = model
        self._each_frame = partial(model, **arguments) if inspect.isfunction(model) else model
        _alive.add(self)

    @property
    def has_process_to_itself(self) -> bool:
        return len(_alive) == 1

    def predict(self, frames: FrameStream) -> Iterable[Any]:
        if hasattr(self._model, "reset"):
            self._model.reset()
        if not hasattr(self._model, "predict"):
            return map(self._each_frame, frames)
        predictions = self._model.predict(frames)
        if not isinstance(predictions, Iterable):
            raise ModelError(f"predict returned {predictions!r:.40}. It must yield one prediction for each frame.")
        return predictions

    def state(self) -> dict[str, tuple[int, int]]:
        """Enough to see whether a model that is called frame by frame remembers anything."""
        if hasattr(self._model, "predict") or hasattr(self._model, "reset"):
            return {}
        attributes = getattr(self._model, "__dict__", {})
        return {name: (id(value), len(value) if hasattr(value, "append") else 0) for name, value in attributes.items()}


def loaded(job: ModelJob, task: Task) -> LoadedModel:
    """Raises ModelError or VideoError, the same one each time, if the model cannot be made ready."""
    if getattr(_worker, "run", None) != task.run:
        unload()
        _worker.run = task.run
    if job.name not in _worker.models:
        try:
            _worker.models[job.name] = _load(job, task)
        except (ModelError, VideoError) as error:
            _worker.models[job.name] = type(error), str(error)
    found: LoadedModel | tuple[type[Exception], str] = _worker.models[job.name]
    if isinstance(found, tuple):
        raise found[0](found[1])
    return found


def unload() -> None:
    for model in getattr(_worker, "models", {}).values():
        if isinstance(model, LoadedModel):
            _alive.discard(model)
    _worker.run, _worker.models, _worker.registry = None, {}, None


def registry_for(task: Task) -> Registry:
    registry: Registry = getattr(_worker, "registry", None) or Registry(task.plugins)
    _worker.registry = registry
    return registry


def _load(job: ModelJob, task: Task) -> LoadedModel:
    with collect_notes() as notes:
        try:
            target, code = current_model(registry_for(task), job.head) if job.head else (job.target, job.code)
            if code != job.code:
                raise ModelError("its code or weights, as this worker sees them, are not those the run began with.")
            model = instantiate(target, job.arguments)
        except (Exception, SystemExit) as error:
            raise ModelError(f"it could not be loaded: {describe(error)}") from error
        if hasattr(model, "fit"):
            _make_fitted(model, job, task)
    return LoadedModel(model, job.arguments, notes)


def _make_fitted(model: Any, job: ModelJob, task: Task) -> None:
    """What `fit` returns is cached and becomes attributes of the model. If it returns nothing, each worker fits."""
    path = task.cache.fitted_path(job.fingerprint)
    with suppress(FileNotFoundError):
        try:
            check_entry(path)
        except DamagedError:
            path.unlink()
    with claiming(path) as is_first:
        if is_first:
            learnt = _fit(model, job, task)
            with writing_entry(path) as writer:
                for name, array in learnt.items():
                    writer.put(name, array)
    stored = read_entry(path, stacks=False)
    if not stored and not is_first:
        _fit(model, job, task)
    for name, array in stored.items():
        setattr(model, name, array[()])


def _fit(model: Any, job: ModelJob, task: Task) -> dict[str, Any]:
    def frames_of(path: Path) -> Iterator[Any]:
        with Broadcast(map(task.sampling.resized, Decoder(path, task.sampling.every)), 1) as broadcast:
            yield from map(task.sampling.coloured, FrameStream(partial(broadcast.next_frame, 0), 0))

    try:
        learnt = model.fit(FrameStream(frames_of(video.path).__next__, video.seed) for video in job.training)
        arrays = {}
        for name, value in learnt.items() if isinstance(learnt, Mapping) else ():
            with blame(repr(name)):
                if not str(name).isidentifier():
                    raise InputError("what fit returns becomes attributes, so each key must be an identifier.")
                arrays[name] = as_array(value)
        return arrays
    except VideoError:
        raise
    except (Exception, SystemExit) as error:
        raise ModelError(f"fit failed: {describe(error)}") from error
