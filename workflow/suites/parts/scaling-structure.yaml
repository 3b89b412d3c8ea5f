title: Scaling of triangles, cores, betweenness and communities
rounds: 1
repeats: 1
timeout: 600
experiments:
  - &strong
    workloads: triangles
    datasets: &data rmat:scale=18
    systems: structure
    threads: quadrupling
  - {<<: *strong, datasets: "rmat:scale=14", weak: true}
  - &ranks {<<: *strong, ranks: quadrupling, threads: 1}
  - {<<: *ranks, datasets: "rmat:scale=14", weak: true}
  - &others {<<: *strong, workloads: [kcore, betweenness, communities], threads: [1, all], set: {sources: 16}}
  - {<<: *others, ranks: all, threads: 1}
  # A verdict takes three launches of each side.
  - {<<: *strong, threads: [1, all], rounds: 3}
targets:
  - title: 16 threads against one
    measure: ratio
    workloads: triangles
    datasets: *data
    of: {system: structure, ranks: 1, threads: 1}
    over: {system: structure, ranks: 1, threads: 16}
    must: 8
    goal: 13
  - title: Serial share of the first answer
    measure: value
    quantity: serial_first
    workloads: triangles
    datasets: *data
    of: {system: structure, ranks: 1, threads: 16}
    at_most: true
    must: 0.05
    goal: 0.01
