# snakemake --profile workflow/profiles/slurm report. What differs between clusters is in site.yaml.
executor: slurm
configfile: site.yaml
jobs: 100
keep-going: true
# A job that Slurm has ended is followed by a tiny one, which writes its record. One that lost its node runs again.
retries: 4
latency-wait: 60
slurm-no-requeue: true
