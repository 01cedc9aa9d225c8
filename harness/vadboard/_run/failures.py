"""One message for all that went wrong in a run."""

from collections.abc import Sequence

from vadboard._base.errors import InputError, RunError, counted, listed
from vadboard._run.jobs import Failure

_MOST_CAUSES = 40


def raise_failures(failures: Sequence[Failure], fatal: str = "") -> None:
    if not (failures or fatal):
        return
    videos_by_cause: dict[str, list[str]] = {}
    for failure in sorted(set(failures)):
        cause = f"{failure.model}: {failure.cause}" if failure.model else failure.cause
        videos_by_cause.setdefault(cause, []).append(failure.video)
    lines = [f"  {listed(videos, most=10)}: {cause}" for cause, videos in videos_by_cause.items()]
    if len(lines) > _MOST_CAUSES:
        lines[_MOST_CAUSES:] = [f"  and {len(lines) - _MOST_CAUSES:,} more causes"]
    what = f"the run stopped: {fatal}" if fatal else f"{counted(len({one.video for one in failures}), 'video')} failed"
    message = "\n".join([f"{what}. No result was stored; finished videos are cached, and a rerun skips them.", *lines])
    is_bad_input = not fatal and any(failure.is_bad_input for failure in failures)
    raise InputError(message) if is_bad_input else RunError(message)
