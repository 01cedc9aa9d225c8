"""Importing a user's Python file that is not part of any package."""

import sys
import traceback
from pathlib import Path
from types import ModuleType

from vadboard._base.arrays import digest
from vadboard._base.errors import InputError
from vadboard._base.files import read_text

_SOURCE_DIGEST = "__vadboard_source__"


def import_file(path: Path) -> ModuleType:
    """Run the file once for each content it has had. As for a script, modules beside it can be imported."""
    path = path.expanduser().resolve()
    source = read_text(path)
    name = f"_vadboard_file_{digest(str(path), source)[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        setattr(module, _SOURCE_DIGEST, digest(source))
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        try:
            # Not importlib's loader: its bytecode cache misses an edit made within the same second.
            exec(compile(source, path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
            where = f"{path}, line {lines[-1]}" if lines else path
            raise InputError(f"{where}: importing it raised {type(error).__name__}: {error}") from error
    return sys.modules[name]


def source_digest(thing: object) -> str:
    """The digest of the loose file that defines a class or function, or "" if it comes from a package."""
    return str(getattr(sys.modules.get(getattr(thing, "__module__", "")), _SOURCE_DIGEST, ""))
