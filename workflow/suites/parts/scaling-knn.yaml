title: Scaling of nearest neighbours
rounds: 1
repeats: 1
timeout: 600
experiments:
  - &strong
    workloads: knn
    datasets: &data blobs:count=80000
    systems: rptrees
    threads: quadrupling
  - {<<: *strong, datasets: "blobs:count=5000", weak: true}
  - &ranks {<<: *strong, ranks: quadrupling, threads: 1}
  - {<<: *ranks, datasets: "blobs:count=5000", weak: true}
  # A verdict takes three launches of each side.
  - {<<: *strong, threads: [1, all], rounds: 3}
targets:
  - title: 16 threads against one
    measure: ratio
    workloads: knn
    datasets: *data
    of: {system: rptrees, ranks: 1, threads: 1}
    over: {system: rptrees, ranks: 1, threads: 16}
    must: 8
    goal: 13
  - title: Serial share of the first answer
    measure: value
    quantity: serial_first
    workloads: knn
    datasets: *data
    of: {system: rptrees, ranks: 1, threads: 16}
    at_most: true
    must: 0.05
    goal: 0.01
