"""The `edgemark` command. Each subcommand imports what it needs, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from edgemark.common.errors import clear_errors

app = typer.Typer(
    help="Benchmark graph systems, validate every answer, and write the report.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

DatasetName = Annotated[str, Argument(help="A catalogue name, a generator spec such as rmat:scale=16, or a file.")]
Directed = Annotated[bool | None, Option("--directed/--undirected", help="For a file that does not say.")]
Columns = Annotated[str | None, Option(help="What an edge list's columns are, such as source,target,time.")]
Labels = Annotated[
    str | None, Option(metavar="FILE", help="Classes of the vertices: an id and its classes on each line.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on standard output.")]


@app.command()
def run(
    workload: Annotated[str, Argument(help="See `edgemark list`.")],
    dataset: DatasetName,
    system: Annotated[str | None, Option(help="Our fastest engine unless given.")] = None,
    ranks: Annotated[int, Option(min=1, help="MPI ranks.")] = 1,
    threads: Annotated[int | None, Option(min=1, help="For each rank. All cores are shared unless given.")] = None,
    device: Annotated[str, Option(metavar="cpu|cuda")] = "cpu",
    settings: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A parameter.")] = None,
    repeats: Annotated[int | None, Option(min=1, help="Timed repeats; 6 unless given.")] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="For the whole run; an hour unless given.")] = None,
    memory: Annotated[
        float | None, Option(metavar="GIB", help="Resident limit; 90% of the machine's unless given.")
    ] = None,
    output: Annotated[Path | None, Option(dir_okay=False, help="Write the answer here, by the input's ids.")] = None,
    directed: Directed = None,
    columns: Columns = None,
    labels: Labels = None,
    as_json: AsJson = False,
) -> None:
    """Time one system on one problem, and validate its answer."""
    from edgemark.cli import run as command
    from edgemark.data.datasets import resolve

    graph = resolve(dataset, directed, _listed(columns), labels)
    limits = command.limits(timeout, memory)
    cell = command.cell(workload, graph, system, ranks, threads, device, settings or [], repeats, limits)
    raise typer.Exit(0 if command.run(cell, output, as_json) else 1)


@app.command()
def info(
    dataset: DatasetName,
    directed: Directed = None,
    columns: Columns = None,
    labels: Labels = None,
    as_json: AsJson = False,
) -> None:
    """Count a dataset's vertices and edges, and say what was dropped or merged."""
    from edgemark.cli.describe import describe_dataset
    from edgemark.data.datasets import resolve

    describe_dataset(resolve(dataset, directed, _listed(columns), labels), as_json)


@app.command()
def report(
    suite: Annotated[str, Argument(help="A bundled suite's name, or a YAML file.")] = "default",
    graphs: Annotated[
        list[str] | None, Option("--graph", metavar="FILE", help="Run the suite on this instead.")
    ] = None,
    directed: Directed = None,
    columns: Columns = None,
    labels: Labels = None,
    fresh: Annotated[bool, Option("--fresh", help="Reuse no record from an earlier sitting.")] = False,
    retry: Annotated[bool, Option("--retry", help="Run again whatever was not ok.")] = False,
) -> None:
    """Run a suite and write report/SUITE.html, under the present folder."""
    from edgemark.cli.dag import run_dag, suite_for_graphs

    if graphs:
        suite = suite_for_graphs(suite, graphs, directed, _listed(columns), labels)
    run_dag(suite, [name for name, wanted in (("fresh", fresh), ("retry", retry)) if wanted])


@app.command()
def convert(
    dataset: DatasetName,
    output: Annotated[Path, Argument(dir_okay=False, help="Its suffix names the format: .txt, .csv, .mtx or .graph.")],
    weights: Annotated[str | None, Option(metavar="file|abs|unit|random", help="For .mtx and .graph.")] = None,
    directed: Directed = None,
    columns: Columns = None,
) -> None:
    """Write a dataset as an edge list, Matrix Market or METIS."""
    from edgemark.cli.convert import convert as command
    from edgemark.data.datasets import resolve

    command(resolve(dataset, directed, _listed(columns)), output, weights)


@app.command("list")
def list_all() -> None:
    """Show the workloads, systems, generators, datasets and suites."""
    from edgemark.cli.describe import list_everything

    list_everything()


@app.command()
def doctor(
    addresses: Annotated[bool, Option("--addresses", help="Also ask for every file of the catalogue.")] = False,
) -> None:
    """Check that the systems are installed and that MPI starts."""
    from edgemark.cli.doctor import doctor as command

    raise typer.Exit(0 if command(addresses) else 1)


def _listed(text: str | None) -> list[str] | None:
    return text.split(",") if text else None


def main() -> None:
    with clear_errors():
        app()
