"""Arrays of shape (frames, height, width) that are read a frame at a time, since a dataset's may not fit in memory."""

import math
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from vadboard._base.array_files import opening, read_npy_header
from vadboard._base.arrays import Array
from vadboard._base.errors import InputError, blame

_BYTES_AT_ONCE = 8 << 20


@dataclass(frozen=True, eq=False)
class Stack(ABC):
    """Says where the frames are, so it is cheap to send to another process."""

    shape: tuple[int, ...]

    @abstractmethod
    def __iter__(self) -> Iterator[Array]: ...


@dataclass(frozen=True, eq=False)
class MemoryStack(Stack):
    array: Array

    def __iter__(self) -> Iterator[Array]:
        return iter(self.array)


@dataclass(frozen=True, eq=False)
class Hdf5Stack(Stack):
    path: Path
    name: str

    def __iter__(self) -> Iterator[Array]:
        import h5py

        with blame(self.path), opening(".h5"), h5py.File(self.path, "r", locking=False) as file:
            dataset = file[self.name]
            # Whole chunks, as far as memory allows: a compressed one is otherwise inflated for each of its frames.
            frame_bytes = max(1, math.prod(self.shape[1:]) * dataset.dtype.itemsize)
            at_once = max(1, min(dataset.chunks[0] if dataset.chunks else 1, 32 * _BYTES_AT_ONCE // frame_bytes))
            for first in range(0, len(dataset), at_once):
                yield from dataset[first : first + at_once]


@dataclass(frozen=True, eq=False)
class NpyStack(Stack):
    path: Path
    member: str | None = None
    """Its name in a .npz file."""

    def __iter__(self) -> Iterator[Array]:
        with blame(self.path), opening(self.path.suffix), open_npy(self.path, self.member) as stream:
            shape, is_fortran, dtype = read_npy_header(stream)
            if is_fortran:
                raise InputError("it is in Fortran order, which has no frames. Save numpy.ascontiguousarray of it.")
            for _ in range(shape[0]):
                yield np.frombuffer(stream.read(math.prod(shape[1:]) * dtype.itemsize), dtype).reshape(shape[1:])


@contextmanager
def open_npy(path: Path, member: str | None) -> Iterator[IO[bytes]]:
    with ExitStack() as opened:
        if member is None:
            yield opened.enter_context(path.open("rb"))
        else:
            yield opened.enter_context(opened.enter_context(zipfile.ZipFile(path)).open(member))
