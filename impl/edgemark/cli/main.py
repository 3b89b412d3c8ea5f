"""The `edgemark` command. Each subcommand imports what it needs, so that `--help` is instant."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from edgemark.common.disk import writing_in
from edgemark.common.errors import InputError, clear_errors
from edgemark.common.outputs import require_ordinary
from edgemark.common.startup import collect_seldom

app = typer.Typer(
    help="Benchmark graph systems, validate every answer, and write the report.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

DatasetName = Annotated[str, Argument(help="A catalogue name, a generator spec such as rmat:scale=16, or a file.")]
SiteFile = Annotated[Path | None, Option(metavar="FILE", help="A site file: use that Slurm partition.")]
SuiteName = Annotated[str, Argument(help="A bundled suite's name, or a YAML file.")]
Results = Annotated[Path, Argument(help="A results folder, such as results/smoke, or a file of records.")]
Tolerance = Annotated[float, Option(metavar="FACTOR", help="How much slower a run must be to be a regression.")]
TOLERANCE = 1.5
AsJson = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on standard output.")]


def _split(text: str | None) -> list[str] | None:
    return text.split(",") if text else None


def _to_write(path: Path | None) -> Path | None:
    """Refuse it before the work, and not after."""
    if path:
        require_ordinary(path)
    return path


# How a file is read. The names are those of `resolve`.
_READING = {
    "directed": Annotated[bool | None, Option("--directed/--undirected", help="For a file that does not say.")],
    "columns": Annotated[str | None, Option(callback=_split, help="An edge list's, such as source,target,time.")],
    "header": Annotated[bool | None, Option("--header/--no-header", help="Whether the first row is names or counts.")],
    "format": Annotated[str | None, Option(metavar="edges|adjacency|matrix|vectors", help="What a table's rows are.")],
    "ids": Annotated[str | None, Option(metavar="text|shared|separate", help="Words; or shared by both ends, or not.")],
    "labels": Annotated[str | None, Option(metavar="FILE", help="A vertex's id and its classes on each line.")],
}


def _reading_command(function: Callable[..., None]) -> Callable[..., None]:
    """A command that has the options of `_READING` too, and gets them as its `**reading`."""
    *own, rest = inspect.signature(function).parameters.values()
    added = (rest.replace(name=n, kind=rest.KEYWORD_ONLY, default=None, annotation=a) for n, a in _READING.items())
    function.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    return app.command()(function)


@_reading_command
def run(
    workload: Annotated[str, Argument(help="Such as pagerank; `edgemark list` has all.")],
    dataset: DatasetName,
    system: Annotated[str | None, Option(help="A name or a manifest. Our fastest engine unless given.")] = None,
    ranks: Annotated[int, Option(min=1, help="MPI ranks.")] = 1,
    threads: Annotated[int | None, Option(min=1, help="For each rank. All cores are shared unless given.")] = None,
    device: Annotated[str, Option(metavar="cpu|cuda", help="Where it computes.")] = "cpu",
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A parameter or option.")] = None,
    repeats: Annotated[int | None, Option(min=1, max=1000, help="Timed repeats; 6 unless given.")] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="For the whole run; an hour unless given.")] = None,
    memory: Annotated[str | None, Option(metavar="SIZE", help="GiB, or as in 512MiB; 90% unless given.")] = None,
    output: Annotated[
        Path | None, Option(callback=_to_write, help="Write the answer here, by the input's ids, with nothing made up.")
    ] = None,
    plugins: Annotated[
        list[Path] | None, Option("--plugin", metavar="FILE", help="Defines systems or workloads.")
    ] = None,
    as_json: AsJson = False,
    **reading: Any,
) -> None:
    """Time one system on one problem, and validate its answer."""
    from edgemark.cli import run as command
    from edgemark.data.datasets import resolve

    graph, limits = resolve(dataset, **reading), command.limits(timeout, memory)
    spec = command.spec(workload, graph, system, ranks, threads, device, settings or [], repeats, limits, plugins or [])
    raise typer.Exit(0 if command.run(spec, settings or [], output, as_json) else 1)


@_reading_command
def info(dataset: DatasetName, as_json: AsJson = False, **reading: Any) -> None:
    """Count a dataset's vertices and edges, and say what was dropped or merged."""
    from edgemark.cli.describe import describe_dataset
    from edgemark.data.datasets import resolve

    describe_dataset(resolve(dataset, **reading), as_json)


@_reading_command
def report(
    suite: SuiteName = "default",
    graphs: Annotated[list[str] | None, Option("--graph", metavar="FILE", help="Run it on this instead.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Reuse no record from an earlier sitting.")] = False,
    retry: Annotated[bool, Option("--retry", help="Run again whatever was not ok.")] = False,
    site: SiteFile = None,
    **reading: Any,
) -> None:
    """Run a suite and write report/SUITE.html, under the present folder."""
    from edgemark.cli.dag import run_dag

    if graphs:
        from edgemark.cli.graphs import suite_for_graphs

        suite = suite_for_graphs(suite, graphs, reading)
    elif any(value is not None for value in reading.values()):
        raise InputError("the flags for reading a file go with --graph; a suite has such keys under `datasets`")
    run_dag(suite, [name for name, wanted in (("fresh", fresh), ("retry", retry)) if wanted], site)


@app.command()
def redraw(
    places: Annotated[list[str], Argument(metavar="[SUITE] FOLDER", help="A suite is for records without study.json.")],
) -> None:
    """Write a page, its tables and its figures into a copy of results/SUITE. Nothing is run."""
    from edgemark.cli.redraw import redraw as command

    if len(places) > 2:
        raise typer.BadParameter("give a folder, or a suite and a folder")
    command(Path(places[-1]), *places[:-1])


@app.command()
def plan(suite: SuiteName = "default", site: SiteFile = None) -> None:
    """Say what a suite would take, and what does not fit, without downloading or running."""
    from edgemark.cli.plan import plan as command

    command(suite, site)


@app.command()
def init(folder: Annotated[Path, Argument(file_okay=False, help="The present one unless given.")] = Path()) -> None:
    """Start a study of your own: a suite, an outside program, a plug-in, a graph, a claim and a paper."""
    from edgemark.cli.init import init as command

    command(folder)


@app.command()
def compare(
    old: Results,
    new: Results,
    page: Annotated[Path | None, Option(callback=_to_write, metavar="FILE", help="Write it as HTML too.")] = None,
    tolerance: Tolerance = TOLERANCE,
) -> None:
    """Say what changed between two sets of results. The status is 1 on a regression."""
    from edgemark.cli.compare import compare as command

    raise typer.Exit(0 if command(old, new, page, tolerance) else 1)


@app.command()
def bundle(
    suite: SuiteName = "default",
    output: Annotated[Path | None, Option(callback=_to_write, metavar="FILE", help="SUITE.zip unless given.")] = None,
    data: Annotated[bool, Option("--data", help="Add your own data files too.")] = False,
    site: SiteFile = None,
) -> None:
    """Pack a suite that was run in this folder, with its results, for a reviewer."""
    from edgemark.cli.reproduce import bundle as command

    command(suite, output, data, site)


@app.command()
def reproduce(
    bundle: Annotated[Path, Argument(dir_okay=False, help="From `edgemark bundle`.")],
    into: Annotated[
        Path | None, Option(file_okay=False, metavar="FOLDER", help="NAME-reproduced unless given.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Run its outside code without asking.")] = False,
    tolerance: Tolerance = TOLERANCE,
    site: SiteFile = None,
) -> None:
    """Run a bundle again, or the part that fits here, and compare. The status is 1 on a regression."""
    from edgemark.cli.reproduce import reproduce as command

    raise typer.Exit(0 if command(bundle, into, yes, tolerance, site) else 1)


@_reading_command
def convert(
    dataset: DatasetName,
    output: Annotated[
        Path, Argument(callback=_to_write, help="Its suffix names the format: .txt, .csv, .mtx or .graph.")
    ],
    weights: Annotated[str | None, Option(metavar="file|abs|unit|random", help="For .mtx and .graph.")] = None,
    **reading: Any,
) -> None:
    """Write a dataset as an edge list, Matrix Market or METIS."""
    from edgemark.cli.convert import convert as command
    from edgemark.data.datasets import resolve

    command(resolve(dataset, **reading), output, weights)


@app.command("list")
def list_all() -> None:
    """Show the workloads, systems, generators, datasets and suites."""
    from edgemark.cli.describe import list_everything

    list_everything()


@app.command()
def doctor(
    addresses: Annotated[bool, Option("--addresses", help="Also ask for every file of the catalogue.")] = False,
    site: SiteFile = None,
) -> None:
    """Check that the systems are installed and that MPI starts."""
    from edgemark.cli.doctor import doctor as command

    raise typer.Exit(0 if command(addresses, site) else 1)


def main() -> None:
    collect_seldom()
    with clear_errors(), writing_in(Path()):
        app()
