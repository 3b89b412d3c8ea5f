rule runs:
    """Make every record of a suite that cannot be reused."""
    input:
        records,
    localrule: True


rule measure:
    """Run one spec, alone on the machine. A crash or a time-out is a record like any other."""
    output:
        record=RUNS / "{spec}_{stamp}.json",
    threads: ALL_CORES
    resources:
        **asked_of_cluster(lambda w, attempt: study.run_resources(w.spec, w.stamp, attempt)),
    priority: lambda wildcards, input, attempt: study.priority(wildcards.spec)
    run:
        with as_job():
            study.measure(Path(output.record), resources.attempt)


checkpoint round:
    """The records of a round decide which speed-ups need another."""
    input:
        records_of_round,
    output:
        touch(NOTES / "{stamp}/round-{number}"),
    localrule: True
