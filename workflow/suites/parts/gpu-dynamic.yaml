title: The dynamic graph on a GPU
fresh: true
rounds: 3
repeats: 3
timeout: 900
datasets:
  skewed: rmat:scale=20
  skewed-22: rmat:scale=22
experiments:
  - workloads: stream
    datasets: skewed-22
    systems: [dynamic, csr-sort]
    device: cuda
    set: {batch: 1000000, batches: 3, queries: 0}
  # A sliding window with searches, with all arcs on the GPU and with a quarter of them.
  - &window
    workloads: stream
    datasets: skewed
    systems: dynamic
    device: cuda
    rounds: 1
    repeats: 2
    set: {pattern: window, batch: 1000000, queries: 2}
  - {<<: *window, set: {pattern: window, batch: 1000000, queries: 2, resident: 2000000}}
  - workloads: [bfs, sssp, pagerank]
    datasets: skewed
    systems: [dynamic, static-csr]
    device: cuda
    rounds: 1
targets:
  - title: Batches of a million inserts on a GPU, against a rebuild by sort
    measure: ratio
    workloads: stream
    datasets: skewed-22
    of: {system: csr-sort}
    over: {system: dynamic, device: cuda}
    must: 5
    goal: 30
