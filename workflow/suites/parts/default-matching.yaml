title: Matching and partitioning
description: Time against weight for the matchers, what three exchanges send, and our partitioner beside METIS.
rounds: 1
repeats: 1
timeout: 600
datasets:
  skewed: rmat:scale=17
  flat: grid:side=300
experiments:
  - workloads: matching
    datasets: skewed
    systems: [suitor, networkit]
    rounds: [1, 3]
  # The optimum takes rustworkx cubic time, so it gets a small graph.
  - workloads: matching
    datasets: rmat:scale=10
    systems: [suitor, twothirds, greedy, networkit, rustworkx]
  - workloads: matching
    datasets: skewed
    systems: [ld, ld2d]
    ranks: 4
    threads: 1
    set: {exchange: [dense, sparse]}
  - workloads: partition
    datasets: [flat, email-Enron]
    systems: [multilevel, metis]
    rounds: [1, 2]
  - {workloads: partition, datasets: email-Enron, systems: multilevel, ranks: 2, threads: 1}
  - {workloads: partition, datasets: flat, systems: multilevel, set: {matcher: [heavy-edge, twothirds]}}
