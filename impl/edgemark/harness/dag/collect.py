"""Writing a study's result set: all that its report is drawn from."""

import json

from edgemark.common.files import write_json, write_text
from edgemark.harness.dag.study import Study

COLLECTED: dict[object, Study] = {}


def collect(study: Study) -> None:
    """Write records.jsonl and study.json into the study's folder."""
    write_text(study.folder / "records.jsonl", "".join(json.dumps(run.record) + "\n" for run in study.runs()))
    write_json(study.folder / "study.json", {"suite": str(study.suite.path)})
    COLLECTED[study.folder] = study
