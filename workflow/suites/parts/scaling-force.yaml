title: Scaling of embeddings
rounds: 1
repeats: 1
timeout: 600
experiments:
  - &strong
    workloads: embedding
    datasets: &data rmat:scale=17
    systems: force
    threads: quadrupling
    set: {dim: 64, holdout: 0}
  - {<<: *strong, datasets: "rmat:scale=13", weak: true}
  - &ranks {<<: *strong, ranks: quadrupling, threads: 1}
  - {<<: *ranks, datasets: "rmat:scale=13", weak: true}
  # A verdict takes three launches of each side.
  - {<<: *strong, threads: [1, all], rounds: 3}
targets:
  - title: 16 threads against one
    measure: ratio
    workloads: embedding
    datasets: *data
    of: {system: force, ranks: 1, threads: 1}
    over: {system: force, ranks: 1, threads: 16}
    must: 8
    goal: 13
  - title: Serial share of the first answer
    measure: value
    quantity: serial_first
    workloads: embedding
    datasets: *data
    of: {system: force, ranks: 1, threads: 16}
    at_most: true
    must: 0.05
    goal: 0.01
