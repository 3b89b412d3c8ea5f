"""snakemake --cores all TARGET [--config suite=NAME|FILE offline=true mirror=DIR|URL fresh=true retry=true]

TARGET is `report`, `runs` or `data`. The rules only declare files; `edgemark.harness.dag.study` decides.
"""


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/run.smk"
include: "workflow/rules/report.smk"
