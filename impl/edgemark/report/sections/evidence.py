"""What a sceptic checks: validation, the datasets, every run that failed, and the machine."""

from collections import Counter
from statistics import median
from typing import Any

from edgemark.analysis.results import Problem, grouped, results_of
from edgemark.records.record import FAILURES, Record, made_records, was_disturbed
from edgemark.records.result_set import DatasetFacts, ResultSet, StudyFacts
from edgemark.report.render.tables import Field, Table, to_csv


def validation_table(results: ResultSet) -> Table:
    table = Table(
        "validation",
        "Runs with a valid answer",
        "The first answer and those of the first and last repeats are checked, by code that no system shares. A run "
        "that does not pass has no time on this page. One that gave no answer is unvalidated: its time is shown, and "
        "never ranked.",
        "Workload | Valid [] | Systems | Check",
        folded=False,
    )
    for workload, own in grouped(results.records, lambda record: results.study.workloads[record["workload"]]).items():
        counts, tried = Counter(record["status"] for record in own), Counter(record["system"] for record in own)
        others = ", ".join(f"{count} {status}" for status, count in counts.items() if status != "ok")
        tone = "bad" if any(counts[status] for status in FAILURES) else "good" if counts["ok"] else "muted"
        valid = Counter(record["system"] for record in own if record["status"] == "ok")
        systems = ", ".join(f"{results.study.label_of(name)} {valid[name]}/{count}" for name, count in tried.items())
        words = dict.fromkeys(f"{record['system']}: {record['vouched']}" for record in own if record.get("vouched"))
        check = " ".join([workload.validation, *words])
        table.add(workload.title, Field(f"{counts['ok']} of {len(own)}", None, others, tone), systems, check)
    return table


def describe(facts: DatasetFacts) -> str:
    size = f"{facts.vertices:,} vertices and {facts.edges:,} {'directed' if facts.directed else 'undirected'} edges."
    size = f"{facts.vertices:,} vectors of {facts.dimensions} dimensions." if facts.dimensions else size
    return f"{size} Source: {facts.credit}" if facts.credit else size


def dataset_table(study: StudyFacts) -> Table:
    table = Table(
        "datasets",
        "Datasets",
        "Every system gets the same simple graph. An undirected edge counts once. Loops are dropped and their "
        "vertices stay; duplicates, which include an undirected edge listed both ways, are merged.",
        "Name | Vertices [] | Edges [] | Kind | Max degree [] | Loops [] | Duplicates [] | Fingerprint | Source",
        folded=False,
    )
    for facts in study.datasets.values():
        if not facts.fingerprint:
            lack = Field("absent", tone="bad") if facts.absent else Field.muted("not needed")
            table.add(facts.shown, "", "", lack, "", "", "", "", facts.credit)
            continue
        form = "vectors" if facts.dimensions else "directed" if facts.directed else "undirected"
        traits = {f"{facts.dimensions} dimensions": facts.dimensions, "weighted": facts.weighted}
        traits["labelled"] = facts.classes
        kind = Field(form, detail=", ".join(text for text, holds in traits.items() if holds))
        counts = facts.max_degree, facts.self_loops, facts.duplicates
        table.add(facts.shown, facts.vertices, facts.edges, kind, *counts, facts.fingerprint, facts.credit)
    return table


def failure_table(problems: list[Problem], study: StudyFacts) -> Table:
    table = Table(
        "failures",
        "Runs without a result",
        "Every run that failed or was left out, with its cause.",
        "Status | Workload | System | Dataset | Setting | Runs [] | Cause",
        grouped=False,
        folded=False,
    )
    counts, printed = Counter[tuple[str, ...]](), dict[tuple[str, ...], str]()
    for result in results_of(problems):
        dataset = result.problem.dataset
        run = result.problem.workload.name, result.label, dataset.shown, result.planned_setting
        for record in (record for record in result.records if record["status"] != "ok"):
            what = ("skipped", "all", "all", dataset.name, "") if dataset.absent else (record["status"], *run)
            counts[*what, record["message"]] += 1
            printed[*what, record["message"]] = record.get("output", "")
    for (status, *where, cause), count in sorted(counts.items(), key=lambda item: item[0][0] not in FAILURES):
        output = printed[status, *where, cause]
        said = Field(cause, detail="See what it printed", link=f"table-{where[0]}-output") if output else cause
        table.add(Field(status, tone="bad" if status in FAILURES else "muted"), *where, count, said)
    for workload, system, reason in study.declined:
        table.add(Field.muted("left out"), workload, system, "all", "", "", reason)
    return table


def provenance_table(results: ResultSet) -> Table:
    table = Table("provenance", "Machine and software", "", "What | Value", grouped=False, folded=False)
    made = made_records(results.records)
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
        kind = results.study.systems[system].kind
        name = Field(results.study.label_of(system), system=system)
        table.add(name, f"{kind}: " + ", ".join([*versions, f"code {fact['code']}"]))
    return table


def builds_table(results: ResultSet) -> Table:
    table = Table("builds", "How outside programs were made", "", "System | What | Value", folded=False)
    builds = ((record["system"], record["provenance"].get("build", {})) for record in results.records)
    for system, build in {repr(found): found for found in builds if found[1]}.values():
        facts = {
            "Build": "; ".join(build.get("commands", [])),
            "Compiler": build.get("compiler"),
            "Flags": " ".join(build.get("flags", [])),
            "Environment": " ".join(f"{name}={text}" for name, text in build.get("environment", {}).items()),
            "Commit": build.get("commit"),
            **{f"SHA-256 of {name}": found for name, found in build.get("sha256", {}).items()},
        }
        for what in filter(facts.get, facts):
            table.add(Field(results.study.label_of(system), system=system), what, str(facts[what]))
    return table


def runs_csv(records: list[Record]) -> str:
    """A row for each record, with nested keys joined by dots."""
    rows = []
    for record in (dict[str, Any](record) for record in records):
        row = {"dataset": record["dataset"]["name"], "fingerprint": record["dataset"]["fingerprint"]}
        row |= {key: value for key, value in record.items() if not isinstance(value, dict)}
        row["median_seconds"] = median(record["seconds"]["run"]) if record["seconds"]["run"] else None
        row["oversubscribed"] = record["provenance"]["oversubscribed"]
        for group in "params", "options", "seconds", "shares", "counters", "metrics":
            for key, value in record[group].items():
                row[f"{group}.{key}"] = " ".join(map(str, value)) if isinstance(value, list) else value
        rows.append(row)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return to_csv(columns, [[row.get(key) for key in columns] for row in rows])
