"""snakemake --cores all [TARGET] [--config suite=NAME|FILE offline=true mirror=DIR|URL fresh=true retry=true]

TARGET is `report`, the default, or a step on the way: `data`, `runs` or `collect`.
The rules only declare files; `edgemark.harness.dag.study` decides which.
"""


include: "workflow/rules/conda.smk"
include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/run.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.collect.output,
        rules.report.output,
    localrule: True
