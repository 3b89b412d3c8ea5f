title: Pregel's memory, messages and balance on many ranks
fresh: true
rounds: 3
repeats: 3
datasets:
  skewed: rmat:scale=20
  flat: grid:side=1000
experiments:
  - {workloads: pagerank, datasets: skewed, systems: pregel, ranks: [1, 2], threads: 1}
  # Memory and counts need one launch, and no more cores than there are.
  - {workloads: pagerank, datasets: skewed, systems: pregel, ranks: 16, threads: 1, rounds: 1, repeats: 1}
  - {workloads: pagerank, datasets: flat, systems: pregel, ranks: [1, 4, 16], threads: 1, rounds: 1, repeats: 1}
targets:
  - &sixteen
    title: Private memory of a rank, at 16 ranks over 1
    measure: ratio
    quantity: private_bytes
    workloads: pagerank
    datasets: flat
    of: {system: pregel, ranks: 16, threads: 1}
    over: {system: pregel, ranks: 1, threads: 1}
    at_most: true
    must: 0.1
    goal: 0.07
  - <<: *sixteen
    title: Messages of all ranks, at 16 ranks over 4, where 4 means as many for each
    quantity: messages
    over: {system: pregel, ranks: 4, threads: 1}
    must: 6
    goal: 4
  - title: Arcs read by the busiest of 16 ranks, over the mean
    measure: ratio
    quantity: work_imbalance
    workloads: pagerank
    datasets: skewed
    of: {system: pregel, ranks: 16, threads: 1}
    at_most: true
    must: 1.15
    goal: 1.03
