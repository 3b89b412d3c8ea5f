title: Smoke test of out-of-core embedding
rounds: 1
repeats: 1
timeout: 300
experiments:
  - workloads: kge
    datasets: kg:entities=500,triples=10000
    systems: outofcore
    set: {dim: 32, epochs: 5, negatives: 100, partitions: 4, buffer: 2}
