rule report:
    """Write report/SUITE.html and results/SUITE/. With no declared output, the last page survives a kill."""
    default_target: True
    input:
        records,
    localrule: True
    run:
        from edgemark.report.publish import publish

        with as_job():
            publish(study, forced=is_forced("report"))
