title: Scaling of the analytics
rounds: 1
repeats: 1
timeout: 600
experiments:
  - &strong
    workloads: pagerank
    datasets: &data rmat:scale=20
    systems: pregel
    threads: quadrupling
    set: {iterations: 10}
  - {<<: *strong, datasets: "rmat:scale=16", weak: true}
  - &ranks {<<: *strong, ranks: quadrupling, threads: 1}
  - {<<: *ranks, datasets: "rmat:scale=16", weak: true}
  # A verdict takes three launches of each side.
  - {<<: *strong, threads: 1, rounds: 3}
  - &kernels
    workloads: &four [pagerank, bfs, sssp, wcc]
    datasets: *data
    systems: [pregel, gap]
    rounds: 3
    set: {iterations: 10, sources: 1}
  - {<<: *kernels, systems: pregel, ranks: all, threads: 1}
targets:
  - title: 16 threads against one
    measure: ratio
    workloads: pagerank
    datasets: *data
    of: {system: pregel, ranks: 1, threads: 1}
    over: &threads {system: pregel, ranks: 1, threads: 16}
    must: 8
    goal: 13
  - title: Against GAP, on 16 threads each
    measure: ratio
    workloads: *four
    datasets: *data
    of: {system: gap, threads: 16}
    over: *threads
    must: 1
    goal: 2
  - title: 16 ranks against 16 threads
    measure: ratio
    workloads: *four
    datasets: *data
    of: *threads
    over: {system: pregel, ranks: 16, threads: 1}
    must: 0.6
    goal: 0.9
  - title: Serial share of the first answer
    measure: value
    quantity: serial_first
    workloads: pagerank
    datasets: *data
    of: {system: pregel, ranks: 1, threads: 16}
    at_most: true
    must: 0.05
    goal: 0.01
