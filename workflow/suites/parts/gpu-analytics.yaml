title: Vertex programs on a GPU
fresh: true
rounds: 3
repeats: 3
timeout: 600
datasets:
  skewed: rmat:scale=20
  skewed-22: rmat:scale=22
experiments:
  - workloads: pagerank
    datasets: skewed-22
    systems: [pregel, cusparse]
    device: cuda
    set: {precision: 32}
  # cuSPARSE's other precision is there in case 32 bits fail validation.
  - workloads: pagerank
    datasets: skewed-22
    systems: [cusparse]
    device: cuda
    rounds: 1
    set: {precision: 64}
  - workloads: pagerank
    datasets: skewed-22
    systems: [torch, cugraph]
    device: cuda
    rounds: 1
    set: {precision: 32}
  - workloads: bfs
    datasets: skewed-22
    systems: [pregel, cugraph]
    device: [cpu, cuda]
    set: {sources: 3}
  - workloads: [sssp, wcc]
    datasets: skewed
    systems: [pregel, cugraph]
    device: [cpu, cuda]
    rounds: 1
targets:
  - title: PageRank on a GPU, against cuSPARSE
    measure: ratio
    workloads: pagerank
    datasets: skewed-22
    of: {system: cusparse}
    over: {system: pregel, device: cuda}
    must: 0.8
    goal: 1.5
  - title: BFS on a GPU, against our CPU path (set for 16 cores)
    measure: ratio
    workloads: bfs
    datasets: skewed-22
    of: {system: pregel, device: cpu}
    over: {system: pregel, device: cuda}
    must: 5
    goal: 30
