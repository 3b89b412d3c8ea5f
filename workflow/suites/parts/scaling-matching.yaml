title: Scaling of matching and partitioning
rounds: 1
repeats: 1
timeout: 600
experiments:
  - &strong
    workloads: matching
    datasets: &data rmat:scale=19
    systems: suitor
    threads: quadrupling
  - {<<: *strong, datasets: "rmat:scale=15", weak: true}
  - &ranks {<<: *strong, systems: ld2d, ranks: quadrupling, threads: 1}
  - {<<: *ranks, datasets: "rmat:scale=15", weak: true}
  - &parts {workloads: partition, datasets: "rmat:scale=17", systems: multilevel, threads: quadrupling}
  - {<<: *parts, threads: 1, ranks: quadrupling}
  # A verdict takes three launches of each side.
  - {<<: *strong, threads: [1, all], rounds: 3}
targets:
  - title: 16 threads against one
    measure: ratio
    workloads: matching
    datasets: *data
    of: {system: suitor, ranks: 1, threads: 1}
    over: {system: suitor, ranks: 1, threads: 16}
    must: 8
    goal: 13
  - title: Serial share of the first answer
    measure: value
    quantity: serial_first
    workloads: matching
    datasets: *data
    of: {system: suitor, ranks: 1, threads: 16}
    at_most: true
    must: 0.05
    goal: 0.01
