"""`edgemark bundle` and `edgemark reproduce`."""

import subprocess
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import typer

from edgemark.bundle.archive import open_bundle, write_bundle
from edgemark.bundle.review import absences, outside_code
from edgemark.cli.compare import compare
from edgemark.cli.dag import dag_command
from edgemark.common import units
from edgemark.common.errors import InputError
from edgemark.common.progress import say
from edgemark.harness.dag.study import RESULTS
from edgemark.harness.sites.slurm import load_site
from edgemark.harness.suites.suite import load_suite
from edgemark.records.record import NOT_RUN, read_records
from edgemark.records.result_set import RECORDS
from edgemark.report.render.tables import printable


def bundle(reference: str, output: Path | None, with_data: bool, site: Path | None) -> None:
    suite = load_suite(reference, load_site(site) if site else None)
    output = output or Path(f"{suite.name}.zip")
    if output.suffix.lower() != ".zip":
        raise InputError(f"a bundle is a zip archive, so its name must end in .zip, unlike '{output}'")
    if any(output.resolve() == file.resolve() for dataset in suite.datasets.values() for file in dataset.files()):
        raise InputError(f"the bundle would overwrite the input in {output}")
    index = write_bundle(suite, output, with_data)
    say(f"wrote {output} ({units.size(output.stat().st_size)})")
    if not with_data and (local := [name for name, facts in index["datasets"].items() if facts["files"]]):
        say(f"it has only the fingerprints of {', '.join(local)}; --data adds the files")


def reproduce(path: Path, into: Path | None, agreed: bool, tolerance: float, site: Path | None) -> bool:
    """Return whether there is no regression. The runs start in a folder in which nothing is the bundle's."""
    folder = into or Path(f"{path.stem}-reproduced")
    unpacked, index = folder / "bundle", open_bundle(path, folder / "bundle")
    print(f"{printable(index['title'])}: unpacked in {unpacked}, where ARTIFACT.md describes it.")
    published = unpacked / RESULTS / RECORDS
    _list("Absent or different here", absences(index, read_records(published), unpacked))
    if _list("Outside code that it would run, with your permissions", outside_code(index, unpacked)) and not agreed:
        typer.confirm("Run it?", abort=True)
    suite = (unpacked / index["suite"]).resolve()
    done = subprocess.run(dag_command(str(suite), ["fresh"], site and site.resolve()), cwd=folder)
    if done.returncode:
        raise InputError("the runs did not finish; the same command goes on from where they stopped")
    made = folder / RESULTS / suite.stem
    unmade = Counter(r["message"] for r in read_records(made / RECORDS) if r["status"] in NOT_RUN)
    _list("Not run here", (f"{count} × {cause}" for cause, count in unmade.items()))
    fine = compare(published, made, folder / "comparison.html", tolerance)
    say(f"wrote {folder / 'comparison.html'} and {folder / 'report' / suite.stem}.html")
    return fine


def _list(title: str, lines: Iterable[str]) -> bool:
    listed = [f"  {printable(line)}" for line in lines]
    print(f"{title}:" if listed else f"{title}: nothing", *listed, sep="\n", flush=True)
    return bool(listed)
