"""The result sets in results/reference, and which of them speaks for a suite."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml
from edgemark.analysis.results import Problem, problems_of
from edgemark.harness.suites.suite import SUITES, suite_documents
from edgemark.records.record import Record, made_records
from edgemark.records.result_set import RECORDS, ResultSet


@dataclass(frozen=True, eq=False)
class Folder:
    path: Path
    suite: str
    # The names of the suite and of all that it includes.
    parts: set[str]
    problems: list[Problem]
    launches: list[Record]
    sitting: str
    # The commit or release that made its records.
    code: str


class Stored:
    def __init__(self, root: Path) -> None:
        commits = yaml.safe_load((root / "commits.yaml").read_bytes()) or {}
        found = (_folder(file.parent, commits) for file in root.glob(f"*/{RECORDS}"))
        self.folders = sorted(found, key=lambda folder: folder.sitting, reverse=True)

    def of(self, part: str) -> Iterator[Folder]:
        """Those whose suite is this one or includes it, the newest first."""
        return (folder for folder in self.folders if part in folder.parts)

    def mark(self, folder: Folder) -> str:
        """For a figure of other code than the newest records'."""
        return "" if folder.code == self.folders[0].code else " †"


def _folder(path: Path, commits: dict[str, str]) -> Folder:
    results = ResultSet.read(path)
    suite, launches = results.study.name, made_records(results.records)
    parts = {document.path.stem for file in SUITES.rglob(f"{suite}.yaml") for document in suite_documents(file)}
    newest = max(launches, key=lambda record: record["sitting"])
    sitting = newest["sitting"]
    code = f"commit {commits[sitting]}" if sitting in commits else f"release {newest['provenance']['edgemark']}"
    return Folder(path, suite, parts, problems_of(results), launches, sitting, code)
