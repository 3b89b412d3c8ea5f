"""What a job can have of a Slurm partition."""

import re
from typing import Any

from edgemark.common.errors import InputError, unknown
from edgemark.harness.sites.queue import ask, minutes, shown

Fields = dict[str, str]


def partition_facts(name: str, constraint: str, gres: str) -> dict[str, Any]:
    """Of the default one if there is no `name`. Of nodes that differ the smallest counts, since a job may get any."""
    partitions = {found["PartitionName"]: found for found in shown("partition")}
    name = name or next((name for name, found in partitions.items() if found["Default"] == "YES"), "")
    if name not in partitions:
        raise unknown("partition", name, partitions)
    limits = partitions[name]
    nodes = [node for node in shown("node") if name in node.get("Partitions", "").split(",") and _has(node, constraint)]
    if not nodes:
        raise InputError(f"the partition {name} has no node" + (f" with {constraint}" if constraint else ""))
    cores = min(_cores(node, limits) for node in nodes)
    mebibytes = min(int(node["RealMemory"]) - int(node.get("MemSpecLimit", 0)) for node in nodes)
    mebibytes = _within(_within(mebibytes, limits, "MaxMemPerNode"), limits, "MaxMemPerCPU", times=cores)
    return {
        "partition": name,
        "cores": cores,
        "memory": mebibytes << 20,
        "nodes": _within(len(nodes), limits, "MaxNodes"),
        "gpus": min(filter(None, (_gpus(node, gres) for node in nodes)), default=0),
        "longest_minutes": minutes(limits["MaxTime"]),
        "cluster": re.findall(r"^ClusterName *= *(.*)", ask("scontrol", "show", "config"), re.MULTILINE)[0],
    }


def _within(amount: int, limits: Fields, key: str, times: int = 1) -> int:
    return min(amount, times * int(limits[key])) if limits.get(key, "").isdecimal() else amount


def _has(node: Fields, constraint: str) -> bool:
    """Brackets and counts are passed over, which can only let in more nodes."""
    features = set(node["AvailableFeatures"].split(","))
    choices = re.sub(r"[][()]|\*\d+", "", constraint).split("|")
    return any(set(re.findall(r"[^&,]+", choice)) <= features for choice in choices)


def _cores(node: Fields, limits: Fields) -> int:
    """The physical ones, less those that the site keeps for itself. Slurm numbers the CPUs of a core in a row."""
    cores = int(node["Sockets"]) * int(node["CoresPerSocket"])
    each = max(int(node["CPUTot"]) // cores, 1)
    spans = re.findall(r"(\d+)-?(\d*)", node.get("CPUSpecList", ""))
    listed = {cpu // each for first, last in spans for cpu in range(int(first), int(last or first) + 1)}
    kept = max(int(node.get("CoreSpecCount", 0)), len(listed))
    return _within((cores - kept) * each, limits, "MaxCPUsPerNode") // each


def _gpus(node: Fields, gres: str) -> int:
    """Slurm writes gpu:4, or gpu:a100:2(S:0),gpu:v100:2(S:1)."""
    found = re.findall(r"(?:^|,)(gpu(?::[^:,(]+)?):(\d+)(?=[,(]|$)", node["Gres"])
    return sum(int(count) for kind, count in found if gres in ("gpu", kind))
