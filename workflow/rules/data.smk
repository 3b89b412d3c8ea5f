# These rules leave a note, and not the file itself, so that a dataset which cannot be had stops nothing else.


rule data:
    """Download, generate and store a suite's datasets."""
    input:
        missing_data,
    localrule: True


rule download:
    output:
        note=NOTES / "{stamp}/{dataset}.downloaded",
    log:
        "logs/download/{dataset}_{stamp}.log",
    localrule: True
    run:
        with as_job(log[0]):
            study.download(wildcards.dataset, output.note)


rule store:
    """Read a file, run a generator, or build a KNN graph from vectors."""
    input:
        download_if_public,
    output:
        note=NOTES / "{stamp}/{dataset}.stored",
    log:
        "logs/store/{dataset}_{stamp}.log",
    threads: ALL_CORES
    resources:
        **asked_of_cluster("store"),
    run:
        with as_job(log[0]):
            study.build_store(wildcards.dataset, input, output.note, resources.attempt)


checkpoint gather:
    """The stores decide which records can be reused."""
    input:
        missing_data,
    output:
        touch(NOTES / "{stamp}/gathered"),
    log:
        "logs/gather/{stamp}.log",
    localrule: True
    run:
        list_inputs(input, log)
