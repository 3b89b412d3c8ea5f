title: Timings for the projections to start from, and counters to check them against
rounds: 1
repeats: 2
timeout: 600
datasets:
  skewed: rmat:scale=17
experiments:
  - {workloads: pagerank, datasets: skewed, systems: pregel, ranks: 16, threads: 1, repeats: 1}
  - {workloads: matching, datasets: skewed, systems: ld2d, ranks: [1, 2, 16], threads: 1}
  - workloads: embedding
    datasets: rmat:scale=15
    systems: force
    ranks: [1, 2, 16]
    threads: 1
    set: {form: paper, epochs: 5, holdout: 0}
