"""Knowledge-graph embedding: accuracy, what the pipeline and the buffer did, and the cost of an epoch."""

from collections import defaultdict
from collections.abc import Callable
from math import floor, log10

from edgemark.graph.store import Store
from edgemark.harness.results import Problem, Result, above_idle
from edgemark.harness.statistics import Estimate
from edgemark.harness.suites.suite import Suite
from edgemark.report import units
from edgemark.report.comparison import estimated
from edgemark.report.families.base import Family
from edgemark.report.figures import INK, MUTED, Figure, Looks, count_ticks, log_ticks
from edgemark.report.measures import Asked, Measure, Reading, Stores, each, worst
from edgemark.report.tables import Field, Table

_STAGES = {"load": "Load", "transfer": "Transfer", "compute": "Compute", "transfer_back": "Back", "update": "Update"}
_ACCURACY = {"mrr": "MRR", "tail_mrr": "Tails", "head_mrr": "Heads"}
_ACCURACY |= {f"hits_{most}": f"Hits@{most}" for most in (1, 3, 10)}
_RIVAL_ORDERINGS = {"hilbert": (INK, "s", "-"), "rows": (MUTED, "^", "-"), "random": (MUTED, "x", ":")}
# Seconds and dollars for an epoch of Freebase86m, from Venkataraman's lecture on Marius (CS 744, 2024).
_PUBLISHED = {
    "Marius": {"1 GPU": (727, 0.61)},
    "DGL-KE": {"2 GPUs": (1068, 1.81), "4 GPUs": (542, 1.84), "8 GPUs": (277, 1.88), "distributed": (1622, 2.22)},
    "PyTorch-BigGraph": {
        "1 GPU": (3060, 2.60),
        "2 GPUs": (1400, 2.38),
        "4 GPUs": (515, 1.75),
        "8 GPUs": (419, 2.84),
        "distributed": (1474, 2.02),
    },
}
# For each number of partitions and size of the buffer, a result for each ordering.
Sweep = dict[tuple[int, int], dict[str, Result]]


def _exhibits(problems: list[Problem], looks: Looks, suite: Suite) -> list[Figure | Table]:
    sweep = _sweep(problems)
    figures = [_swaps_figure(sweep, partitions, looks) for partitions in sorted({p for p, _ in sweep})]
    tables = [_accuracy(problems), _pipeline(problems), _buffer(problems)]
    if suite.price:
        tables += [_costs(problems, suite.price), _published_costs()]
    return [*figures, *tables]


def _table(name: str, title: str, caption: str, columns: list[str]) -> Table:
    title = f"Knowledge-graph embedding: {title}"
    return Table(f"kge-{name}", title, caption, ["Dataset", "System", "Setting", *columns], grouped=True)


def _having(problems: list[Problem], quantity: str) -> list[tuple[Problem, Result]]:
    return [(problem, result) for problem in problems for result in problem.valid if result.figure(quantity)]


def _who(problem: Problem, result: Result) -> tuple[str, Field, str]:
    return problem.label, Field.naming(result.system), result.setting


def _field(result: Result, quantity: str, write: Callable[[float], str], scale: float = 1) -> Field:
    """The median over the rounds."""
    figure = result.figure(quantity)
    return Field.of(figure.median * scale, write) if figure else Field("")


def _size(result: Result) -> tuple[int, int]:
    """The partitions in the buffer, and in all."""
    return int(result.metric("buffer")), int(result.metric("partitions"))


def _per_epoch(result: Result, counter: str) -> int:
    """A resumed run counts only the epochs that it trained."""
    return int(result.counter(counter) // max(result.spec.params["epochs"] - result.metric("resumed_epochs"), 1))


def _accuracy(problems: list[Problem]) -> Table:
    table = _table(
        "accuracy",
        "link prediction",
        "Filtered ranks, from one evaluator, as medians over the rounds. Tails and Heads are the MRR of each end "
        "alone. Sampled ranks are among fewer entities, and so are higher than full ones would be.",
        ["Ranking", *(f"{title} []" for title in _ACCURACY.values()), "Trivial MRR []"],
    )
    for problem, result in _having(problems, "fit"):
        params = result.records[0]["params"]
        ranking = Field(params["ranking"], detail=params["split"])
        prefix = "sampled_" * (params["ranking"] == "sampled")
        names = [*(prefix + name for name in _ACCURACY), f"trivial_{prefix}mrr"]
        table.add(*_who(problem, result), ranking, *(_field(result, name, "{:.3f}".format) for name in names))
    return table


def _pipeline(problems: list[Problem]) -> Table:
    table = _table(
        "pipeline",
        "how busy each stage was",
        "The share of the epochs' time in which a stage worked; for compute, the mean over its workers. Staleness is "
        "the most updates of earlier batches that any batch missed.",
        [*(f"{title} [share]" for title in _STAGES.values()), "Staleness []"],
    )
    for problem, result in _having(problems, "busy_compute"):
        if result.timed:
            shares = (_field(result, f"busy_{stage}", "{:.0%}".format) for stage in _STAGES)
            staleness = max(int(record["metrics"]["largest_staleness"]) for record in result.records)
            table.add(*_who(problem, result), *shares, staleness)
    return table


def _buffer(problems: list[Problem]) -> Table:
    table = _table(
        "buffer",
        "an epoch's traffic with the disk",
        "No ordering makes fewer swaps than the bound; neither counts the first fill. Moved is bytes read and "
        "written. Waiting is the time for which training needed a partition, or the last ones were being written.",
        ["Resident", "Swaps []", "Bound []", "Moved [B]", "Waiting [s]", "Epoch [s]", "Peak above idle [B]"],
    )
    for problem, result in _having(problems, "waiting_seconds"):
        if result.counter("swaps"):
            moved = _per_epoch(result, "bytes_read") + _per_epoch(result, "bytes_written")
            cached = "" if result.metric("direct_io") else "through the page cache"
            table.add(
                *_who(problem, result),
                "{} of {}".format(*_size(result)),
                _per_epoch(result, "swaps"),
                _per_epoch(result, "swaps_bound"),
                Field.of(moved, units.size, cached),
                _field(result, "waiting_seconds", units.seconds, 1 / result.spec.params["epochs"]),
                _field(result, "epoch_seconds", units.seconds),
                _field(result, "above_idle", units.size),
            )
    return table


def _costs(problems: list[Problem], price: float) -> Table:
    table = _table(
        "costs",
        "time and cost of an epoch",
        f"At the suite's price of ${price:g} for an hour of this machine. The time leaves out sorting the edges and "
        "creating the table. The published costs that follow are of other data on other machines.",
        ["Epoch [s]", "Edges a second []", "Epoch's cost [$]", "A billion edges [$]"],
    )
    for problem, result in _having(problems, "epoch_seconds"):
        if result.timed and (epoch := result.figure("epoch_seconds")):
            edges, cost = result.metric("edges") / result.spec.params["epochs"], epoch.median * price / 3600
            rate = Field.of(edges / epoch.median, units.count)
            costs = (
                Field(f"${dollars:.{max(2, 1 - floor(log10(dollars)))}f}", dollars)
                for dollars in (cost, cost / edges * 1e9)
            )
            table.add(*_who(problem, result), estimated(epoch, units.seconds), rate, *costs)
    return table


def _published_costs() -> Table:
    table = Table(
        "kge-published-costs",
        "Knowledge-graph embedding: an epoch of Freebase86m, as published",
        "Not measured here. From Venkataraman's lecture on Marius (CS 744, 2024), at about $3.06 for an hour of a GPU.",
        ["System", "Deployment", "Epoch [s]", "Epoch's cost [$]"],
        grouped=True,
    )
    for system, deployments in _PUBLISHED.items():
        for deployment, (seconds, dollars) in deployments.items():
            table.add(system, deployment, Field(f"{seconds:,} s", seconds), Field(f"${dollars:.2f}", dollars))
    return table


def _sweep(problems: list[Problem]) -> Sweep:
    """Only where BETA has a rival. Swaps depend on no dataset, so any run will do."""
    sweep: Sweep = defaultdict(dict)
    for _, result in _having(problems, "waiting_seconds"):
        if result.system == "outofcore" and result.counter("swaps"):
            buffer, partitions = _size(result)
            sweep[partitions, buffer][result.spec.options.get("ordering", "beta")] = result
    return {size: found for size, found in sorted(sweep.items()) if "beta" in found and len(found) > 1}


def _swaps_figure(sweep: Sweep, partitions: int, looks: Looks) -> Figure:
    figure = Figure(
        f"kge-swaps-{partitions}",
        f"Knowledge-graph embedding: swaps in an epoch of {partitions} partitions",
        "Lower is better, and no ordering can go below the dashed line. The other orderings evict the partition that "
        "is needed last, which is the best rule for them. These are exact counts from training runs.",
        ["ordering", "buffer", "swaps"],
    )
    sizes = {buffer: found for (count, buffer), found in sweep.items() if count == partitions}
    styles = {"beta": (*looks["outofcore"], "-"), **_RIVAL_ORDERINGS, "bound": (INK, "", "--")}
    for name, (colour, marker, line) in styles.items():
        ordering, counter = ("beta", "swaps_bound") if name == "bound" else (name, "swaps")
        counts = {buffer: _per_epoch(found[ordering], counter) for buffer, found in sizes.items() if ordering in found}
        if counts:
            figure.axes.plot(
                list(counts), list(counts.values()), color=colour, marker=marker, ls=line, lw=1, label=name
            )
            figure.rows += [[name, *point] for point in counts.items()]
    figure.axes.set(yscale="log", xlabel="Partitions in the buffer", ylabel="Swaps (log scale)")
    count_ticks(figure.axes, sizes)
    log_ticks(figure.axes.yaxis, units.digits)
    figure.legend(5)
    return figure


def _against_orderings(problems: list[Problem], stores: Stores, asked: Asked) -> list[Reading]:
    readings = []
    for (partitions, buffer), found in _sweep(problems).items():
        swaps = {ordering: _per_epoch(result, "swaps") for ordering, result in found.items()}
        rival = min(swaps.keys() - {"beta"}, key=swaps.__getitem__)
        value = Estimate.of([swaps[rival] / swaps["beta"]])
        readings.append(
            Reading(f"{buffer} of {partitions}", value, f"{rival} over beta", (found["beta"], found[rival]))
        )
    return readings


def _over_budget(problem: Problem, store: Store, asked: Asked) -> Reading | None:
    """The worst of any run that was given a budget."""
    budgeted = tuple(result for result in problem.valid if "memory" in result.spec.options)
    shares = [
        above_idle(record) / (result.spec.options["memory"] * 2**20) for result in budgeted for record in result.records
    ]
    if not shares:
        return None
    return Reading(problem.label, worst(shares), "; ".join(result.setting for result in budgeted), budgeted)


FAMILY = Family(
    ("kge",),
    _exhibits,
    {
        "against-orderings": Measure("Swaps of the best other ordering over BETA's", _against_orderings),
        "over-budget": Measure("Peak memory above idle, over the budget", each(_over_budget), higher_is_better=False),
    },
    place=5,
)
