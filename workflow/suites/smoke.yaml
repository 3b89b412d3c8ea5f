title: Smoke test
description: Every workload and system on small generated graphs. It shows that all works; its times mean little.
repeats: 2
timeout: 300
experiments:
  - workloads: [pagerank, bfs, sssp, wcc]
    datasets: rmat:scale=11
  - workloads: [pagerank, bfs]
    datasets: rmat:scale=11
    systems: pregel
    ranks: [1, 2, 4]
    threads: 1
