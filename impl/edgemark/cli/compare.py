"""`edgemark compare`."""

from pathlib import Path

from edgemark.analysis.compare.changes import changes
from edgemark.analysis.compare.pairs import paired
from edgemark.common.errors import InputError
from edgemark.common.outputs import output_file
from edgemark.common.parameters import Parameter
from edgemark.common.progress import say
from edgemark.records.record import find_records
from edgemark.records.result_set import STUDY, ResultSet
from edgemark.report.changes import changes_table, sentences
from edgemark.report.render.templates import render

_TOLERANCE = Parameter(float, None, "", least=1)


def compare(old: Path, new: Path, page: Path | None, tolerance: float) -> bool:
    """Return whether there is no regression."""
    found = changes(paired(find_records(old), find_records(new)), _TOLERANCE.parse("--tolerance", tolerance))
    for folder in (side for side in (old, new) if (side / STUDY).exists()):
        try:
            ResultSet.read(folder)
        except InputError:
            say(f"the records in {folder} are not the set that was written there, and are compared as they are")
    table, said = changes_table(found, tolerance), sentences(found)
    print(table.text(), *said, sep="\n")
    if page:
        title = f"{new.resolve().name} against {old.resolve().name}"
        with output_file(page) as draft:
            draft.write_text(render("compare.html", title=title, sentences=said, table=table), encoding="utf-8")
    if any(change.regressions for change in found):
        return False
    if not any(change.compared for change in found):
        raise InputError(f"{old} and {new} have no run in common")
    return True
