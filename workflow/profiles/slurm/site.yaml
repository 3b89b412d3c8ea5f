# Edit this, or give a copy of your own as `--configfile FILE`. The page "Clusters" of the manual has every key.
site:
  account:          # your default account
  partition:        # the default partition
  qos:              # your default QOS
  constraint:       # features that the nodes must have
  gres: gpu         # or a type, such as gpu:a100
  modules: []       # to load before any job is submitted
  scratch:          # a folder on each node's own disk
  launcher: srun    # or mpiexec
  launch: []        # more options for the launcher, such as [--mpi=pmix]
  ranks_per_node:   # as many as the cores and the memory allow
  binding: cores    # or none
