title: Analytics and nearest neighbours
# The whole suite has ten minutes, so close speed-ups stay undecided.
rounds: 1
repeats: 2
timeout: 600
datasets:
  skewed: rmat:scale=17
  flat: grid:side=300
  clustered: blobs:count=20000
experiments:
  - &four
    workloads: [pagerank, bfs, sssp, wcc]
    datasets: [email-Enron, skewed]
    systems: [pregel, gap, scipy]
    rounds: [1, 3]
    set: {sources: 2, precision: 32}
  - {<<: *four, workloads: pagerank, systems: graphblas, set: {precision: 32}}
  - {<<: *four, workloads: [bfs, sssp, wcc], datasets: skewed, systems: [graphblas, networkit], set: {sources: 2}}
  - {<<: *four, workloads: bfs, datasets: flat, systems: [pregel, gap, igraph, scipy], set: {sources: 2}}
  - {workloads: bfs, datasets: skewed, systems: dynamic, set: {sources: 2}}
  - &scaled {<<: *four, workloads: [pagerank, bfs], datasets: skewed, systems: pregel, threads: doubling, set: {sources: 2}}
  - {<<: *scaled, ranks: [doubling, 2, 4], threads: 1}
  - {workloads: pagerank, datasets: rmat:scale=18, systems: pregel, ranks: 2, threads: 1}
  - {workloads: cdlp, datasets: email-Enron, systems: [pregel, scipy], rounds: [1, 2]}
  - {workloads: lcc, datasets: email-Enron, systems: [pregel, igraph], rounds: [1, 2]}
  - {workloads: [triangles, communities], datasets: email-Enron, systems: [structure, networkit]}
  - {workloads: [kcore, betweenness], datasets: email-Enron, systems: [structure, igraph]}
  - {workloads: maxflow, datasets: flow:side=16, systems: [pregel, ortools], rounds: [1, 2]}
  - {workloads: hyperanf, datasets: "mesh:side=16", systems: [pregel, networkit], repeats: 1}
  # PyNNDescent takes a minute to compile, and is in the speed suite.
  - workloads: knn
    datasets: clustered
    systems: [rptrees, faiss]
    repeats: 1
    set: {aim: [0.8, 0.99], probes: [1, 4]}
  - {workloads: ingest, datasets: skewed, systems: [store, pyarrow], rounds: [1, 2], repeats: 1}
