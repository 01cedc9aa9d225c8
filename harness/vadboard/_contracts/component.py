"""The base of everything that a spec can name."""

from collections.abc import Mapping
from typing import ClassVar

import msgspec

OPERATIONAL = msgspec.Meta(extra={"operational": True})
"""Marks a parameter that cannot change a value, such as an address: `Annotated[str, OPERATIONAL]`.

It stays out of signatures and keys.
"""

ADDED_LATER = msgspec.Meta(extra={"added-later": True})
"""Marks a new parameter whose default keeps the old behaviour.

At that default it stays out of signatures, so old results still compare.
"""


class Component(msgspec.Struct, forbid_unknown_fields=True, rename="kebab"):
    """Its typed fields are its parameters, and the first line of its docstring is its help."""

    version: ClassVar[int] = 1
    """Raise it whenever the same input would give another value."""

    def identities(self) -> Mapping[str, str]:
        """For a parameter that only names something, what stands in its place in signatures and keys."""
        return {}
