title: What the harness adds to a run
fresh: true
rounds: 3
repeats: 1
experiments:
  # The first compiles the kernels. The graphs are so small that validating takes no time.
  - {workloads: [pagerank, bfs], datasets: rmat:scale=9, systems: pregel, ranks: [1, 2], threads: 1, rounds: 1}
  - {workloads: [pagerank, bfs], datasets: rmat:scale=10, systems: pregel, ranks: [1, 2], threads: 1}
targets:
  - &overhead
    title: Seconds of harness overhead, on one rank
    measure: value
    quantity: harness_seconds
    workloads: [pagerank, bfs]
    datasets: rmat:scale=10
    of: {ranks: 1}
    at_most: true
    must: 0.7
    goal: 0.2
  - {<<: *overhead, title: "Seconds of harness overhead, on two ranks", of: {ranks: 2}}
