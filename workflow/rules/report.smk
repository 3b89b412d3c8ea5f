# An output with `update` stays in place while its job runs, so the last good one survives a kill or a failure.
# After a failure it is restored with a new date, so each rule also has an empty output, whose lack has it run again.


rule collect:
    """Write the result set: all that a report is drawn from."""
    input:
        records=records,
        suite=study.suite.files,
    output:
        records=update(study.folder / "records.jsonl"),
        study=update(study.folder / "study.json"),
        done=touch(study.folder / ".collected"),
    log:
        f"logs/collect/{study.suite.name}.log",
    params:
        state=lambda wildcards: study.state(),
    localrule: True
    run:
        collect_results(log)


rule report:
    """Draw the page, its figures and its tables from the result set alone."""
    input:
        rules.collect.output,
    output:
        page=report(update(page_of(study.suite)), category="Report"),
        speedups=report(update(study.folder / "speedups.csv"), category="Report"),
        runs=report(update(study.folder / "runs.csv"), category="Report"),
        macros=update(study.folder / "macros.tex"),
        figures=report(update(directory(study.folder / "figures")), patterns=["{name}.svg"], category="Figures"),
        tables=report(update(directory(study.folder / "tables")), patterns=["{name}.csv"], category="Tables"),
        done=touch(study.folder / ".drawn"),
    log:
        f"logs/report/{study.suite.name}.log",
    localrule: True
    run:
        draw_report(output.page, log)
