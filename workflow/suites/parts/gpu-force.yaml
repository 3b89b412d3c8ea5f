title: Force-directed embedding and SpMM on a GPU
fresh: true
rounds: 3
repeats: 3
timeout: 600
datasets:
  skewed: rmat:scale=20
  skewed-22: rmat:scale=22
experiments:
  - workloads: embedding
    datasets: skewed-22
    systems: force
    device: [cpu, cuda]
    repeats: 1
    set: {holdout: 0, form: paper, epochs: 5}
  - workloads: spmm
    datasets: skewed
    systems: [force, cusparse]
    device: cuda
    set: {layout: [rows, columns]}
  - workloads: spmm
    datasets: skewed
    systems: torch
    device: cuda
    rounds: 1
targets:
  - title: A force epoch on a GPU, against our CPU path (set for 16 cores)
    measure: ratio
    workloads: embedding
    datasets: skewed-22
    of: {system: force, device: cpu}
    over: {system: force, device: cuda}
    must: 5
    goal: 30
  - title: SpMM on a GPU, against cuSPARSE
    measure: ratio
    workloads: spmm
    datasets: skewed
    of: {system: cusparse}
    over: {system: force, device: cuda}
    must: 1
    goal: 1.5
