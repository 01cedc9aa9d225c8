"""The part that every command that scores has in common: aligned predictions in, a result out."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from vadboard._api.inputs import PathLike, each_text
from vadboard._base.errors import InputError
from vadboard._base.notes import collect_notes
from vadboard._evaluate.measures import measure_scope
from vadboard._evaluate.plan import Plan
from vadboard._evaluate.scopes import build_scopes
from vadboard._evaluate.tallies import build_tallies
from vadboard._kinds.kind import AnyKind
from vadboard._report.leaderboard import Leaderboard
from vadboard._results.result import Bootstrap, Origin, Result
from vadboard._results.signature import Protocol
from vadboard._results.store import Store

MOST_DRAWS = 100_000


class Scoring:
    """Options are checked on construction, so that a mistake in them is found before any long work."""

    def __init__(
        self,
        plan: Plan,
        by: str | Iterable[str],
        meta: Mapping[str, object] | None,
        draws: int,
        seed: int,
        results: PathLike | None,
        workers: int = 1,
    ) -> None:
        if draws == 1 or not 0 <= draws <= MOST_DRAWS:
            raise InputError(f"--bootstrap takes 2 to {MOST_DRAWS:,} draws, or 0 for no intervals, not {draws}.")
        if not 0 <= seed < 2**32:
            raise InputError(f"--bootstrap-seed takes 0 to {2**32 - 1}, not {seed}.")
        benchmark = plan.benchmark
        self._plan = plan
        self._workers = workers
        self._meta = {str(key): str(value) for key, value in (meta or {}).items()}
        self._bootstrap = Bootstrap(draws, seed if draws else 0, benchmark.card.resample_by or benchmark.kinds[0].item)
        self._store = None if results is None else Store(Path(results).expanduser())
        self._versions = {package: version(package) for package in ("vadboard", "numpy", "scipy")}
        with collect_notes() as self._notes:
            self._scopes = build_scopes(benchmark, self._bootstrap, each_text(by))

    def result(self, model: str, kind: AnyKind, predictions: Any, origin: Origin, notes: Sequence[str]) -> Result:
        plan, benchmark = self._plan, self._plan.benchmark
        with collect_notes() as own_notes:
            tallied = build_tallies(plan, kind, predictions, self._workers)
            measures = tuple(measure for scope in self._scopes for measure in measure_scope(tallied, scope))
        steps = tuple(step.definition for step in plan.steps)
        return Result(
            dataset=benchmark.name,
            model=model,
            protocol=Protocol(benchmark.definition, benchmark.digest(benchmark.kinds[0]), steps),
            card=benchmark.standing,
            predictions=msgspec.structs.replace(origin, post=tuple(step.definition for step in plan.post)),
            bootstrap=self._bootstrap,
            meta=self._meta,
            input_notes=tuple(dict.fromkeys([*self._notes, *notes, *own_notes])),
            versions=self._versions,
            measures=measures,
        )

    def finish(self, results: Sequence[Result], replace: bool, remarks: Iterable[str] = ()) -> Leaderboard:
        stored = self._store.save(results, replace=replace) if self._store else []
        return Leaderboard(results, [*remarks, *stored])
