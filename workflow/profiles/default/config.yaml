# Snakemake applies this to every invocation, through the link `profiles` beside the Snakefile.

# Its own lock outlives `kill -9`. edgemark holds one that cannot.
nolock: true
rerun-incomplete: true
# A record's name says whether it is current, and the `params` of `collect` whether the result set is.
rerun-triggers: [mtime, params]
# Supervise runs from this process, not from a new Snakemake each. The runs themselves are processes apart.
force-use-threads: true
scheduler: greedy
quiet: [rules, host, reason]
