"""`vadboard compare`."""

from collections.abc import Sequence

from vadboard._api.board import Names, stored_results
from vadboard._api.inputs import PathLike, each_text
from vadboard._base.errors import InputError
from vadboard._base.notes import collect_notes, note
from vadboard._report.comparison import Comparisons, compare_in, no_common_protocol, signature_conflict
from vadboard._report.layout import Layout
from vadboard._report.tables import build_tables


def compare(
    dataset: str, models: Sequence[str], *, results: PathLike = "results", metrics: Names = (), protocol: str = ""
) -> Comparisons:
    """Paired differences between every two of these stored models. `ours` stands for all of `ours@0`, `ours@1`..."""
    names = each_text(models)
    if len(set(names)) < max(2, len(names)):
        raise InputError("compare needs two or more different models.")
    stored, damaged = stored_results([dataset], results)
    layout = Layout(tuple(names), tuple(each_text(metrics)), protocol)
    with collect_notes():  # these are about ranks
        tables = [table for table in build_tables(layout.select(stored), layout) if table.slice is None]
    if lacking := [name for name in names if not any(row.model == name for table in tables for row in table.rows)]:
        raise InputError(f"{lacking[0]} has none of these metrics, or is a run of another model that is named.")
    common = [table for table in tables if {row.model for row in table.rows} >= set(names)]
    if not common:
        raise no_common_protocol(tables, names)
    with collect_notes() as notes:
        compared = [compare_in(table, names) for table in common]
        for conflict in filter(None, map(signature_conflict, common)):
            if layout.metrics or not any(found for found, _ in compared):
                raise InputError(f"these cannot be compared: {conflict}.")
            note(f"Left out, since it cannot be compared: {conflict}.")
    if not any(found for found, _ in compared):
        raise InputError("these models have no metric with a value in common. Score them alike.")
    return Comparisons([one for found, _ in compared for one in found], damaged + notes, [own for _, own in compared])
