"""Where things are kept for the user."""

import os
from pathlib import Path


def cache_home(folder: str | Path | None = None) -> Path:
    from platformdirs import user_cache_dir

    return Path(folder or os.environ.get("VADBOARD_CACHE") or user_cache_dir("vadboard")).expanduser()
