title: Claims about the dynamic graph
fresh: true
repeats: 1
timeout: 1200
datasets:
  skewed-19: rmat:scale=19
claims: published
experiments:
  - workloads: stream
    datasets: skewed-19
    systems: [dynamic, scipy]
    rounds: 3
    set: {pattern: [insert, delete], batch: 100000, batches: 2, queries: 0}
  # The graph has 15.5 million arcs. The caps are about an eighth and a thirty-second of that.
  - workloads: stream
    datasets: skewed-19
    systems: dynamic
    set: {batch: 100000, batches: 2, queries: 0, resident: [2000000, 500000]}
  - workloads: [bfs, sssp]
    datasets: skewed-19
    systems: [dynamic, pregel, gap, scipy]
    rounds: 3
    set: {sources: 2}
  - workloads: bfs
    datasets: skewed-19
    systems: dynamic
    set: {sources: 2, resident: [2000000, 500000]}
