"""`edgemark plan`."""

from collections import Counter, defaultdict
from pathlib import Path

from edgemark.common import units
from edgemark.harness.dag.plan import Plan
from edgemark.harness.sites.slurm import load_site
from edgemark.harness.suites.suite import load_suite
from edgemark.report.render.tables import Field, Table


def plan(reference: str, site_file: Path | None) -> None:
    suite = load_suite(reference, load_site(site_file) if site_file else None)
    found, site = Plan(suite), suite.site
    print(f"{suite.title}, on {site.name}: {site.nodes} × ({site.cores} cores, {units.size(site.memory)})\n")
    runs, hours = _runs(found)
    print(_datasets(found).text(), runs.text(), sep="\n")
    reasons = Counter(status for status, _ in found.left_out.values())
    rest = "".join(f"; {count:,} will be {status}" for status, count in reasons.items())
    print(f"{len(found.specs):,} of {len(suite.specs):,} runs will be tried{rest}.")
    wanted = {spec.dataset.name for spec in found.specs}
    for what, names, core_hours in ("Those take", wanted, hours[True]), ("All would take", found.sizes, hours.total()):
        download = sum(found.sizes[name].download_bytes or 0 for name in names)
        disk = sum(found.disk.get(name, 0) for name in names)
        print(
            f"{what} {units.size(download)} of downloads, {units.size(disk)} of disk and {core_hours:,.2f} core-hours."
        )
    print(f"{units.size(found.free_disk)} of disk is free. All sizes are estimates, and times are rough ones.")


def _datasets(found: Plan) -> Table:
    table = Table("datasets", "Datasets", "", "Dataset | Vertices [] | Entries [] | Download [] | Disk []")
    for name, size in found.sizes.items():
        counts = ("?" if count is None else units.count(count) for count in (size.vertices, size.entries))
        download = "?" if size.download_bytes is None else units.size(size.download_bytes)
        disk = "stored" if name not in found.disk else "?" if size.store_bytes is None else units.size(found.disk[name])
        table.add(name, *counts, "" if size.download_bytes == 0 else download, disk)
    return table


def _runs(found: Plan) -> tuple[Table, Counter[bool]]:
    """And the core-hours, by whether their runs will be tried. A run holds all nodes of its problem's job, whole."""
    header = "Workload | Dataset | System | Ranks × threads | Runs [] | Memory a rank [] | Core-hours [] | Fits"
    table, groups = Table("runs", "Runs", "", header), defaultdict(list)
    nodes: Counter[object] = Counter()
    for spec in found.specs:
        nodes[spec.problem] = max(nodes[spec.problem], spec.placement(found.sizes[spec.dataset.name]).nodes)
    for spec in found.suite.specs:
        reason = found.left_out.get(spec.identity, ("", ""))[1]
        groups[spec.workload.name, spec.dataset.name, spec.system.name, spec.shape, reason].append(spec)
    total: Counter[bool] = Counter()
    for (workload, dataset, system, shape, reason), specs in groups.items():
        size, first = found.sizes[dataset], specs[0]
        needs = [spec.needs(size) for spec in specs]
        held = max(first.placement(size).nodes, nodes[first.problem])
        cores = max(held * first.site.cores, first.ranks * first.threads)
        hours = sum(need.seconds for need in needs) * cores / 3600
        total.update({not reason: hours})
        memory = units.size(max(need.bytes_per_rank for need in needs))
        fits = Field(f"no: {reason}" if reason else "yes")
        table.add(workload, dataset, system, shape, len(specs), memory, f"{hours:,.3f}", fits)
    return table, total
