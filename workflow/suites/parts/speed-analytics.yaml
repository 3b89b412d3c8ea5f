title: Speed of the analytics, the readers and nearest neighbours
fresh: true
rounds: 3
repeats: 3
timeout: 1200
datasets:
  skewed: rmat:scale=20
  flat: grid:side=1000
  short-path: grid:side=10000,rows=1
  long-path: grid:side=1000000,rows=1
  vectors: blobs:count=100000,dim=128
  text-1.6M: geometric:vertices=200000,degree=16
  text-16M: geometric:vertices=2000000,degree=16
experiments:
  - workloads: [pagerank, bfs, sssp, wcc]
    datasets: skewed
    systems: [pregel, graphblas]
    set: {sources: 3, precision: [32, 64]}
  # These take seconds where the two above take a fraction of one, so a launch times them once.
  - workloads: [pagerank, bfs, sssp, wcc]
    datasets: skewed
    systems: [igraph, networkit, scipy]
    repeats: 1
    set: {sources: 3, precision: 32, components: parallel}
  - workloads: [pagerank, bfs, wcc]
    datasets: flat
    set: {sources: 3, precision: [32, 64]}
  - workloads: sssp
    datasets: flat
    repeats: 1
    set: {sources: 3}
  - workloads: [pagerank, bfs, sssp, wcc]
    datasets: [email-Enron, wiki-Vote, wing]
    set: {sources: 3, precision: [32, 64]}
  - workloads: pagerank
    datasets: skewed
    systems: pregel
    ranks: [1, 2]
    threads: 1
  # From one end of a path, every superstep has one active vertex.
  - workloads: bfs
    datasets: [short-path, long-path]
    systems: pregel
    set: {source: 0}
  # The libraries' least effort that reaches a recall of 0.95 on these vectors.
  - workloads: knn
    datasets: vectors
    systems: [rptrees, pynndescent, faiss]
    set: {spare: 0, delta: [0.001, 0.05], probes: 3}
  - workloads: ingest
    datasets: text-1.6M
    systems: store
  - workloads: ingest
    datasets: text-16M
    repeats: 1
targets:
  - {measure: against-libraries, workloads: pagerank, datasets: skewed, must: 1.5, goal: 3}
  - {measure: against-libraries, workloads: bfs, datasets: skewed, must: 3, goal: 10}
  - {measure: against-libraries, workloads: [sssp, wcc], datasets: skewed, must: 1.5, goal: 5}
  - measure: against-libraries
    workloads: [pagerank, bfs, sssp, wcc]
    datasets: [flat, email-Enron, wiki-Vote, wing]
    must: 0.7
    goal: 2
  - {measure: two-ranks, workloads: pagerank, datasets: skewed, must: 1.5, goal: 1.9}
  - {measure: superstep-microseconds, workloads: bfs, datasets: [short-path, long-path], must: 20, goal: 1}
  - {measure: bytes-per-arc, workloads: pagerank, datasets: skewed, must: 16, goal: 6}
  - {measure: against-libraries, workloads: ingest, datasets: text-16M, rival: networkit, must: 1, goal: 4}
  - {measure: time-growth, workloads: ingest, datasets: [text-1.6M, text-16M], must: 1.3, goal: 1}
  - {measure: memory-growth, workloads: ingest, datasets: [text-1.6M, text-16M], must: 1.3, goal: 1}
  - {measure: against-libraries, workloads: knn, datasets: vectors, rival: pynndescent, must: 1, goal: 3}
