"""Writing and opening the archive."""

import json
import platform
import shutil
import zipfile
from collections import Counter
from importlib import metadata
from pathlib import Path
from typing import Any

from edgemark.bundle.sources import gather
from edgemark.common.errors import InputError
from edgemark.common.files import atomically, read_json
from edgemark.common.outputs import output_file
from edgemark.common.shapes import has_shape
from edgemark.graph.formats.text import decoding
from edgemark.graph.size import amount
from edgemark.harness.dag.study import RESULTS, page_of, records_by_key
from edgemark.harness.suites.suite import Suite
from edgemark.records.record import NOT_RUN, Record, made_records, read_record, renamed
from edgemark.records.result_set import RECORDS, STUDY, ResultSet
from edgemark.report.render.templates import render

FORMAT = 1
INDEX = "bundle.json"
SOURCES = Path("study")
Index = dict[str, Any]
_SHAPE = {
    "suite": lambda path: isinstance(path, str) and path.isprintable(),
    "title": str,
    "datasets": {"*": {"files": [str], "fingerprint": object}},
    "packages": {"*": str},
}


def write_bundle(suite: Suite, output: Path, with_data: bool) -> Index:
    folder = RESULTS / suite.name
    if not all(file.exists() for file in (folder / RECORDS, folder / STUDY, page_of(suite))):
        raise InputError(f"there are no results of {suite.name} here; run: edgemark report {suite.reference}")
    records, sources = ResultSet.read(folder).records, gather(suite, with_data)
    datasets = _datasets(suite, records)
    for name, dataset in suite.datasets.items():
        own = {file.resolve() for file in dataset.files()}
        datasets[name]["files"] = [
            str(SOURCES / place) for place, file in sources.data.items() if file.resolve() in own
        ]
    index: Index = {
        "format": FORMAT,
        "suite": str(SOURCES / sources.place(suite.path.resolve())),
        "title": suite.title,
        "python": platform.python_version(),
        "packages": dict(sorted({d.name: d.version for d in metadata.distributions() if d.name}.items())),
        "datasets": datasets,
    }
    members = {SOURCES / place: file for place, file in (sources.code | (sources.data if with_data else {})).items()}
    members |= {Path("report.html"): page_of(suite)}
    patterns = RECORDS, STUDY, "*.csv", "*.tex", "figures/[!.]*", "tables/[!.]*"
    members |= {RESULTS / file.relative_to(folder): file for pattern in patterns for file in folder.glob(pattern)}
    pinned = (f"{name}=={version}\n" for name, version in index["packages"].items() if name != "edgemark")
    members |= {Path(INDEX): json.dumps(index, indent=1), Path("requirements.txt"): "".join(pinned)}
    members[Path("ARTIFACT.md")] = _description(suite, index, records, list(sources.code), with_data, output.name)
    with (
        output_file(output) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for place, content in members.items():
            if isinstance(content, Path):
                archive.write(content, place)
            else:
                archive.writestr(str(place), content)
    return index


def _datasets(suite: Suite, records: list[Record]) -> dict[str, dict[str, Any]]:
    """Refuses records that the suite, its code or its data would no longer give."""
    stores = {name: dataset.stored() for name, dataset in suite.datasets.items()}
    again, kept = f"run: edgemark report {suite.reference}", records_by_key()
    asked = [(spec.workload.name, spec.system.name, spec.dataset.name) for spec in suite.specs]
    # The rounds that were added come last, and were made with the same code as those before them.
    records, added = records[: len(asked)], records[len(asked) :]
    made = [(record["workload"], record["system"], record["dataset"]["name"]) for record in records]
    if asked != made or not all(record["round"] for record in added):
        raise InputError(f"the suite has changed since the report; {again}")
    for spec, record in zip(suite.specs, records, strict=True):
        if record["status"] in NOT_RUN:
            continue
        store = stores[spec.dataset.name]
        current = filter(None, map(read_record, kept[spec.key(store)] if store else []))
        if record not in (renamed(own, spec.dataset.name) for own in current):
            raise InputError(f"the settings, code or data of {spec} have changed since the report; {again}")
    facts = ("fingerprint", "vertices", "edges")
    return {
        name: {"source": suite.datasets[name].credit} | {key: store and store.summary[key] for key in facts}
        for name, store in stores.items()
    }


def _description(
    suite: Suite, index: Index, records: list[Record], code: list[Path], with_data: bool, name: str
) -> str:
    made = made_records(records)
    seconds = sum(_seconds(record) for record in made)
    return render(
        "artifact.md",
        suite=suite,
        index=index,
        name=name,
        with_data=with_data,
        code=[SOURCES / place for place in code],
        machine=made[0]["provenance"],
        statuses=Counter(record["status"] for record in records),
        systems={record["system"]: record["provenance"] for record in made},
        workloads=dict.fromkeys(spec.workload for spec in suite.specs),
        made=made,
        minutes=max(round(seconds / 60), 1),
    )


def _seconds(record: Record) -> float:
    seconds = record["seconds"]
    once = sum(seconds.get(phase) or 0 for phase in ("load", "prepare", "warmup", "harness"))
    return float(once + sum(seconds.get("wall", seconds["run"])) * record["loops"] * record["queries"])


def open_bundle(path: Path, folder: Path) -> Index:
    """Unpack it, unless it is there already. No name in it can lead outside the folder."""
    with decoding(path, "a whole edgemark bundle"), zipfile.ZipFile(path) as archive:
        index: Index = json.loads(archive.read(INDEX))
        if index["format"] > FORMAT:
            raise InputError(f"{path} was written by a newer edgemark (format {index['format']}); upgrade to open it")
        if not has_shape(index, _SHAPE):
            raise InputError(f"{path}: its {INDEX} is damaged")
        if str(RESULTS / RECORDS) not in archive.namelist():
            raise InputError(f"{path} lacks its {RESULTS / RECORDS}")
        stamp = [[member.filename, member.CRC] for member in archive.infolist()]
        if not folder.exists():
            _unpack(archive, folder, stamp)
        elif not (folder / ".unpacked").exists() or read_json(folder / ".unpacked") != stamp:
            raise InputError(f"{folder} holds something else; choose another folder with --into")
    return index


def _unpack(archive: zipfile.ZipFile, folder: Path, stamp: object) -> None:
    with atomically(folder) as draft:
        draft.mkdir()
        if (size := sum(member.file_size for member in archive.infolist())) > shutil.disk_usage(draft).free:
            raise InputError(f"the bundle unpacks to {amount(size)}, which is more than the disk has free")
        # Compiled Python would run in place of the source that the reviewer reads.
        for member in (m for m in archive.infolist() if not m.filename.endswith(".pyc")):
            unpacked = Path(archive.extract(member, draft))
            if member.external_attr >> 16 & 0o100:
                unpacked.chmod(0o755)
        (draft / ".unpacked").write_text(json.dumps(stamp))
