title: Vertex programs on a GPU
fresh: true
rounds: 3
repeats: 3
timeout: 600
datasets:
  skewed-22: rmat:scale=22
  flat: grid:side=1000
experiments:
  - {workloads: pagerank, datasets: skewed-22, systems: [pregel, cusparse], device: cuda, set: {precision: 32}}
  # cuSPARSE's other precision is there in case 32 bits fail validation.
  - {workloads: pagerank, datasets: skewed-22, systems: cusparse, device: cuda, rounds: 1, set: {precision: 64}}
  - {workloads: pagerank, datasets: skewed-22, systems: [torch, cugraph], device: cuda, rounds: 1, set: {precision: 32}}
  - {workloads: [bfs, sssp], datasets: skewed-22, systems: [pregel, cugraph], device: [cpu, cuda]}
  - {workloads: bfs, datasets: flat, systems: [pregel, cugraph], device: [cpu, cuda], rounds: 1}
targets:
  - title: PageRank on a GPU, against cuSPARSE
    measure: ratio
    workloads: pagerank
    datasets: skewed-22
    of: {system: cusparse}
    over: {system: pregel, device: cuda}
    must: 1
    goal: 1.5
  - title: A search on a GPU, against our CPU path (set for 16 cores)
    measure: ratio
    workloads: [bfs, sssp]
    datasets: skewed-22
    of: {system: pregel, device: cpu}
    over: {system: pregel, device: cuda}
    must: 5
    goal: 30
  - title: Synchronisations with the host in a search of over 1,000 levels
    measure: value
    workloads: bfs
    datasets: flat
    quantity: synchronisations
    of: {system: pregel, device: cuda}
    at_most: true
    must: 20
    goal: 2
