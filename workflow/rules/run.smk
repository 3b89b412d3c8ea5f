rule runs:
    """Make every record of a suite that cannot be reused."""
    input:
        records,
    localrule: True


rule measure:
    """Launch one run, alone on the machine. A crash or a time-out is a record like any other."""
    output:
        # Without `update`, Snakemake would remove a record that it is told to make again.
        record=update(RUNS / "{spec}_{stamp}.json"),
    log:
        "logs/measure/{spec}_{stamp}.log",
    threads: ALL_CORES
    priority: lambda wildcards, input, attempt: study.priority(wildcards.spec)
    run:
        with as_job(log[0]):
            study.measure(Path(output.record))


rule assign:
    """On a cluster: name the records that a problem's job may make."""
    output:
        files=ASSIGNED,
    log:
        "logs/assign/{problem}_{number}_{stamp}.log",
    localrule: True
    run:
        with as_job(log[0]):
            allocations.assign(wildcards.problem, Path(output.files))


rule allocation:
    """On a cluster: make all launches of a problem in one job, in place of `measure`."""
    input:
        rules.assign.output,
    output:
        touch(MEASURED),
    log:
        "logs/allocation/{problem}_{number}_{stamp}.log",
    resources:
        **asked_of_cluster("allocation"),
    run:
        run_allocation(wildcards, resources.attempt, log)


checkpoint round:
    """The records of a round decide which speed-ups need another."""
    input:
        records_of_round,
    output:
        touch(NOTES / "{stamp}/round-{number}"),
    log:
        "logs/round/{number}_{stamp}.log",
    localrule: True
    run:
        list_inputs(input, log)
