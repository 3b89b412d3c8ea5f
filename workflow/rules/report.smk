rule report:
    """Write report/SUITE.html and results/SUITE/. With no declared output, the last page survives a kill."""
    default_target: True
    input:
        records,
    localrule: True
    run:
        from edgemark.harness.dag.collect import collect
        from edgemark.harness.dag.study import page_of
        from edgemark.report.publish import publish

        with as_job():
            collect(study)
            publish(study.folder, page_of(study.suite), forced=is_forced("report"))
            study.end_sitting()
