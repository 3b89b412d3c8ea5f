"""What a sceptic checks: validation, the datasets, every run that failed, and the machine."""

from collections import Counter
from collections.abc import Mapping
from statistics import median

from edgemark.graph.store import Store
from edgemark.harness.record import made_records, was_disturbed
from edgemark.harness.results import Run
from edgemark.harness.suites.suite import Suite
from edgemark.report.tables import Field, Table, to_csv

_BAD = ("invalid", "failed", "timeout", "out-of-memory")


def validation_table(runs: list[Run]) -> Table:
    table = Table(
        "validation",
        "Runs with a valid answer",
        "The first answer and those of the first and last repeats are checked, by code that no system shares. A run "
        "that does not pass has no time on this page. One that gave no answer is unvalidated: its time is shown, and "
        "never ranked.",
        ["Workload", "Valid []", "Systems", "Check"],
    )
    for workload in dict.fromkeys(run.spec.workload for run in runs):
        own = [run for run in runs if run.spec.workload is workload]
        counts = Counter(run.record["status"] for run in own)
        others = ", ".join(f"{count} {status}" for status, count in counts.items() if status != "ok")
        tone = "bad" if any(counts[status] for status in _BAD) else "good" if counts["ok"] else "muted"
        valid = Counter(run.spec.system.name for run in own if run.record["status"] == "ok")
        tried = Counter(run.spec.system.name for run in own)
        systems = ", ".join(f"{name} {valid[name]}/{count}" for name, count in tried.items())
        words = dict.fromkeys(f"{r.spec.system.name}: {r.record['vouched']}" for r in own if r.record.get("vouched"))
        check = " ".join([workload.validation, *words])
        table.add(workload.title, Field(f"{counts['ok']} of {len(own)}", None, others, tone), systems, check)
    return table


def dataset_table(suite: Suite, stores: Mapping[str, Store], absent: Mapping[str, str]) -> Table:
    table = Table(
        "datasets",
        "Datasets",
        "Every system gets the same simple graph. An undirected edge counts once. Loops are dropped and their "
        "vertices stay; duplicates, which include an undirected edge listed both ways, are merged.",
        [
            "Name",
            "Vertices []",
            "Edges []",
            "Kind",
            "Max degree []",
            "Loops []",
            "Duplicates []",
            "Fingerprint",
            "Source",
        ],
    )
    for name, dataset in suite.datasets.items():
        if name not in stores:
            lack = Field("absent", tone="bad") if name in absent else Field("not needed", tone="muted")
            table.add(name, "", "", lack, "", "", "", "", dataset.credit)
            continue
        facts = stores[name].summary
        form = "vectors" if facts["dimensions"] else "directed" if facts["directed"] else "undirected"
        traits = {f"{facts['dimensions']} dimensions": "dimensions", "weighted": "weighted", "labelled": "classes"}
        kind = Field(form, detail=", ".join(text for text, key in traits.items() if facts[key]))
        counts = (facts[key] for key in ("max_degree", "self_loops", "duplicates"))
        table.add(name, facts["vertices"], facts["edges"], kind, *counts, facts["fingerprint"], dataset.credit)
    return table


def failure_table(suite: Suite, runs: list[Run], absent: Mapping[str, str]) -> Table:
    table = Table(
        "failures",
        "Runs without a result",
        "Every run that failed or was left out, with its cause.",
        ["Status", "Workload", "System", "Dataset", "Setting", "Runs []", "Cause"],
    )
    grouped: Counter[tuple[str, ...]] = Counter()
    for run in runs:
        spec, record = run.spec, run.record
        if spec.dataset.name in absent:
            grouped["skipped", "all", "all", spec.dataset.name, "", record["message"]] += 1
        elif record["status"] != "ok":
            where = spec.workload.name, spec.system.name, spec.dataset.name, spec.setting
            grouped[record["status"], *where, record["message"]] += 1
    for (status, *where_, cause), count in sorted(grouped.items(), key=lambda item: item[0][0] not in _BAD):
        table.add(Field(status, tone="bad" if status in _BAD else "muted"), *where_, count, cause)
    for (workload, system), reason in suite.declined.items():
        table.add(Field("left out", tone="muted"), workload, system, "all", "", "", reason)
    return table


def provenance_table(runs: list[Run]) -> Table:
    table = Table("provenance", "Machine and software", "From the run records.", ["What", "Value"])
    made = made_records([run.record for run in runs])
    facts = [record["provenance"] for record in made]

    def distinct(key: str) -> str:
        return "; ".join(dict.fromkeys(str(fact[key]) for fact in facts if fact[key]))

    table.add("Processor", f"{distinct('cpu')}, {distinct('cores')} usable cores")
    table.add("Memory", f"{distinct('memory_gib')} GiB")
    table.add("Platform", f"{distinct('os')}, Python {distinct('python')}, edgemark {distinct('edgemark')}")
    if gpus := [fact["card"] for fact in facts if fact.get("card")]:
        table.add("GPU", "; ".join(dict.fromkeys(", ".join(f"{k} {v}" for k, v in gpu.items()) for gpu in gpus)))
    if (nodes := max(record["nodes"] for record in made)) > 1:
        table.add("Nodes", f"up to {nodes} in a run")
    table.add("MPI", distinct("mpi") or "not used")
    loads = [fact["load"] for fact in facts]
    table.add("Load average before a run", f"median {median(loads):.2f}, highest {max(loads):.2f}")
    crowded = sum(fact["oversubscribed"] for fact in facts)
    table.add("Runs with more threads than cores", f"{crowded}, used for their counters only" if crowded else "none")
    table.add("Launches that other work disturbed", str(sum(map(was_disturbed, made)) or "none"))
    sittings = sorted({record["sitting"] for record in made})
    table.add("Sittings (UTC)", ", ".join(f"{s[:4]}-{s[4:6]}-{s[6:8]} {s[9:11]}:{s[11:13]}" for s in sittings))
    for system, fact in {record["system"]: record["provenance"] for record in made}.items():
        versions = [f"{name} {version or 'absent'}" for name, version in fact["libraries"].items()]
        table.add(Field.naming(system), ", ".join([*versions, f"code {fact['code']}"]))
    return table


def runs_csv(runs: list[Run]) -> str:
    """A row for each record, with nested keys joined by dots."""
    rows = []
    for run in runs:
        record, samples = run.record, run.record["seconds"]["run"]
        row = {"dataset": run.spec.dataset.name, "fingerprint": record["dataset"]["fingerprint"]}
        row |= {key: value for key, value in record.items() if not isinstance(value, dict)}
        row |= {
            "median_seconds": median(samples) if samples else None,
            "oversubscribed": record["provenance"]["oversubscribed"],
        }
        for group in "params", "options", "seconds", "shares", "counters", "metrics":
            for key, value in record[group].items():
                row[f"{group}.{key}"] = " ".join(map(str, value)) if isinstance(value, list) else value
        rows.append(row)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return to_csv(columns, [[row.get(key) for key in columns] for row in rows])
