"""Readers turn a prediction file into what a kind can align."""

from pathlib import Path
from typing import Any, ClassVar

from vadboard._contracts.component import Component
from vadboard._kinds.kind import AnyKind


class Reader(Component):
    kind: ClassVar[AnyKind]
    extensions: ClassVar[tuple[str, ...]] = ()
    """In lower case, with the dot. A folder counts as the commonest extension in it."""

    @classmethod
    def recognises(cls, path: Path) -> bool:
        """Whether a glance shows that a file with one of its extensions is surely its own. That settles the choice."""
        return False

    def read(self, path: Path, truth: Any) -> Any:
        """What `kind.align` takes. `truth` is there for its ids and sizes."""
        raise NotImplementedError
