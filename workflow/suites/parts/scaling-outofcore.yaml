title: Scaling of out-of-core embedding
rounds: 1
repeats: 1
timeout: 600
experiments:
  - &strong
    workloads: kge
    datasets: &data kg:entities=16000,triples=320000
    systems: outofcore
    threads: quadrupling
    set: {dim: 64, epochs: 3, negatives: 100}
  - {<<: *strong, datasets: "kg:entities=1000,triples=20000", weak: true}
  # A verdict takes three launches of each side.
  - {<<: *strong, threads: [1, all], rounds: 3}
targets:
  - title: 16 threads against one
    measure: ratio
    workloads: kge
    datasets: *data
    of: {system: outofcore, ranks: 1, threads: 1}
    over: {system: outofcore, ranks: 1, threads: 16}
    must: 8
    goal: 13
  - title: Serial share of the first answer
    measure: value
    quantity: serial_first
    workloads: kge
    datasets: *data
    of: {system: outofcore, ranks: 1, threads: 16}
    at_most: true
    must: 0.05
    goal: 0.01
