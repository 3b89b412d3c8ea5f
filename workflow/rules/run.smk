rule runs:
    """Make every record of a suite that cannot be reused."""
    input:
        records,
    localrule: True


rule measure:
    """Run one cell, alone on the machine. A crash or a time-out is a record like any other."""
    output:
        record=RUNS / "{cell}_{stamp}.json",
    threads: workflow.cores
    priority: lambda wildcards, input, attempt: study.priority(wildcards.cell)
    run:
        study.measure(wildcards.cell, output.record)
