title: Matching and coarsening on a GPU
fresh: true
rounds: 3
repeats: 3
timeout: 600
datasets:
  skewed: rmat:scale=20
  skewed-22: rmat:scale=22
  flat: grid:side=1000
experiments:
  - workloads: matching
    datasets: skewed-22
    systems: suitor
    device: [cpu, cuda]
  # Ranks that share a GPU give counters, and no times.
  - workloads: matching
    datasets: skewed
    systems: [ld, ld2d]
    device: cuda
    ranks: [1, 4]
    threads: 1
    rounds: 1
  - workloads: partition
    datasets: flat
    systems: multilevel
    device: [cpu, cuda]
    rounds: 1
targets:
  - title: Suitor on a GPU, against our CPU path (set for 16 cores)
    measure: ratio
    workloads: matching
    datasets: skewed-22
    of: {system: suitor, device: cpu}
    over: {system: suitor, device: cuda}
    must: 5
    goal: 30
