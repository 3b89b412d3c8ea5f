title: 'Speed against the targets: the four kernels that promise'
description: Each beside the library that is fastest at it, in three alternating rounds of one sitting.
fresh: true
rounds: 3
repeats: 3
timeout: 1200
datasets:
  skewed: rmat:scale=20
  flat: grid:side=1000
  long-path: grid:side=1000000,rows=1
experiments:
  - {workloads: [pagerank, bfs, wcc], datasets: skewed, systems: [pregel, graphblas], set: {sources: 3, precision: 32}}
  - {workloads: pagerank, datasets: skewed, systems: pregel, ranks: [1, 2], threads: 1}
  - {workloads: bfs, datasets: long-path, systems: pregel, set: {source: 0}}
  - {workloads: [bfs, sssp], datasets: [flat, wiki-Vote], systems: [pregel, scipy], set: {sources: 3}}
targets:
  - {measure: against-libraries, workloads: pagerank, datasets: skewed, must: 1.5, goal: 3}
  - {measure: against-libraries, workloads: bfs, datasets: skewed, must: 3, goal: 10}
  - {measure: against-libraries, workloads: wcc, datasets: skewed, must: 1.5, goal: 5}
  - {measure: against-libraries, workloads: [bfs, sssp], datasets: [flat, wiki-Vote], must: 0.7, goal: 2}
  - {measure: two-ranks, workloads: pagerank, datasets: skewed, must: 1.5, goal: 1.9}
  - {measure: superstep-microseconds, workloads: bfs, datasets: long-path, must: 20, goal: 1}
  - {measure: bytes-per-arc, workloads: pagerank, datasets: skewed, must: 16, goal: 6}
