"""Knowledge-graph embedding: accuracy, what the pipeline and the buffer did, and the cost of an epoch."""

from edgemark.analysis.results import Problem, results_of
from edgemark.analysis.topics.knowledge import buffer_of, orderings, per_epoch, swapping
from edgemark.common import units
from edgemark.report.render.figures import INK, MUTED, Figure, count_ticks, log_ticks
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table, about, who

_STAGES = "load", "transfer", "compute", "transfer_back", "update"
_ACCURACY = "mrr", "tail_mrr", "head_mrr", "hits_1", "hits_3", "hits_10"
_RIVAL_ORDERINGS = {"hilbert": (INK, "s", "-"), "rows": (MUTED, "^", "-"), "random": (MUTED, "x", ":")}


def exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    figures = [_swaps_figure(problems, count, looks) for count in sorted({count for count, _ in orderings(problems)})]
    costs = [_costs(problems, price)] if (price := problems[0].study.price) else []
    return [*figures, _accuracy(problems), _pipeline(problems), _buffer(problems), *costs]


def _table(problems: list[Problem], subject: str, title: str, caption: str, header: str) -> Table:
    return Table(*about(problems[0], subject, title), caption, f"Dataset | System | Setting | {header}")


def _accuracy(problems: list[Problem]) -> Table:
    caption = (
        "Filtered ranks, from one evaluator, as medians over the rounds. Tails and Heads are the MRR of each end "
        "alone. Sampled ranks are among fewer entities, and so are higher than full ones would be."
    )
    header = "Ranking | MRR [] | Tails [] | Heads [] | Hits@1 [] | Hits@3 [] | Hits@10 [] | Trivial MRR []"
    table = _table(problems, "accuracy", "link prediction", caption, header)
    for result in (result for result in results_of(problems) if result.figure("fit")):
        params = result.records[0]["params"]
        prefix = "sampled_" if params["ranking"] == "sampled" else ""
        names = [*(prefix + name for name in _ACCURACY), f"trivial_{prefix}mrr"]
        found = (Field.of(result.median(name), "{:.3f}".format) for name in names)
        table.add(result.problem.label, *who(result), Field(params["ranking"], detail=params["split"]), *found)
    return table


def _pipeline(problems: list[Problem]) -> Table:
    caption = (
        "The share of the epochs' time in which a stage worked; for compute, the mean over its workers. Staleness is "
        "the most updates of earlier batches that any batch missed."
    )
    header = "Load [share] | Transfer [share] | Compute [share] | Back [share] | Update [share] | Staleness []"
    table = _table(problems, "pipeline", "how busy each stage was", caption, header)
    for result in (result for result in results_of(problems) if result.timed and result.figure("busy_compute")):
        shares = (Field.of(result.median(f"busy_{stage}"), "{:.0%}".format) for stage in _STAGES)
        staleness = max(int(record["metrics"]["largest_staleness"]) for record in result.records)
        table.add(result.problem.label, *who(result), *shares, staleness)
    return table


def _buffer(problems: list[Problem]) -> Table:
    caption = (
        "No ordering makes fewer swaps than the bound; neither counts the first fill. Moved is bytes read and "
        "written. Waiting is the time for which training needed a partition, or the last ones were being written."
    )
    header = "Resident | Swaps [] | Bound [] | Moved [B] | Waiting [s] | Epoch [s] | Peak above idle [B]"
    table = _table(problems, "buffer", "an epoch's traffic with the disk", caption, header)
    for result in swapping(problems):
        swaps = "{1} of {0}".format(*buffer_of(result)), per_epoch(result, "swaps"), per_epoch(result, "swaps_bound")
        cached = "" if result.metric("direct_io") else "through the page cache"
        moved = Field.of(per_epoch(result, "bytes_read") + per_epoch(result, "bytes_written"), units.size, cached)
        waiting = (result.median("waiting_seconds") or 0) / result.problem.params["epochs"]
        times = (Field.of(seconds, units.seconds) for seconds in (waiting, result.median("epoch_seconds")))
        peak = Field.of(result.median("above_idle"), units.size)
        table.add(result.problem.label, *who(result), *swaps, moved, *times, peak)
    return table


def _costs(problems: list[Problem], price: float) -> Table:
    caption = (
        f"At the suite's price of ${price:g} for an hour of this machine. The time leaves out sorting the edges and "
        "creating the table."
    )
    header = "Epoch [s] | Edges a second [] | Epoch's cost [$] | A billion edges [$]"
    table = _table(problems, "costs", "time and cost of an epoch", caption, header)
    for result in results_of(problems):
        if epoch := result.figure("epoch_seconds"):
            edges, cost = result.metric("edges") / result.problem.params["epochs"], epoch.median * price / 3600
            speed = Field.of(epoch, units.seconds), Field.of(edges / epoch.median, units.count)
            costs = (Field.of(x, units.dollars) for x in (cost, cost / edges * 1e9))
            table.add(result.problem.label, *who(result), *speed, *costs)
    return table


def _swaps_figure(problems: list[Problem], partitions: int, looks: Looks) -> Figure:
    figure = Figure(
        *about(problems[0], f"swaps-{partitions}", f"swaps in an epoch of {partitions} partitions"),
        "Lower is better, and no ordering can go below the dashed line. The other orderings evict the partition that "
        "is needed last, which is the best rule for them. These are exact counts from training runs.",
        ["ordering", "buffer", "swaps"],
    )
    sizes = {buffer: found for (count, buffer), found in orderings(problems).items() if count == partitions}
    styles = {"beta": (*looks["outofcore"], "-"), **_RIVAL_ORDERINGS, "bound": (INK, "", "--")}
    for name, (colour, marker, line) in styles.items():
        ordering, counter = ("beta", "swaps_bound") if name == "bound" else (name, "swaps")
        if swaps := {size: per_epoch(found[ordering], counter) for size, found in sizes.items() if ordering in found}:
            figure.axes.plot(list(swaps), list(swaps.values()), color=colour, marker=marker, ls=line, lw=1, label=name)
            figure.rows += [[name, *point] for point in swaps.items()]
    figure.label("Partitions in the buffer", "Swaps (log scale)", grid="y", yscale="log")
    count_ticks(figure.axes, sizes)
    log_ticks(figure.axes.yaxis, units.digits)
    figure.legend()
    return figure
