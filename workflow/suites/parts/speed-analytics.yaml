title: Speed of the analytics, the readers and nearest neighbours
fresh: true
rounds: [1, 4]
repeats: 3
timeout: 1200
datasets:
  skewed: rmat:scale=20
  short-path: grid:side=10000,rows=1
  long-path: grid:side=1000000,rows=1
  vectors: blobs:count=100000,dim=128
  geometric: geometric:vertices=200000,degree=16
  geometric-x10: geometric:vertices=2000000,degree=16
experiments:
  - workloads: &four [pagerank, bfs, sssp, wcc]
    datasets: skewed
    systems: [pregel, gap]
    set: {sources: 3, reorder: [false, true]}
  # These take seconds where those above take a fraction of one.
  - {workloads: *four, datasets: skewed, systems: [graphblas, scipy], repeats: 1, set: {sources: 3, precision: 32}}
  - {workloads: pagerank, datasets: skewed, systems: graphblas, repeats: 1, set: {precision: 32, reorder: true}}
  - workloads: *four
    datasets: &small [email-Enron, wiki-Vote, wing, power]
    systems: [pregel, graphblas, igraph, networkit, scipy]
    set: {sources: 3, precision: 32}
  # From one end of a path, every superstep has one active vertex.
  - workloads: bfs
    datasets: [short-path, long-path]
    systems: pregel
    set: {source: 0}
  # The libraries' least effort that reaches a recall of 0.95 on these vectors.
  - workloads: knn
    datasets: vectors
    systems: [rptrees, faiss, pynndescent]
    repeats: 1
    set: {probes: 3, spare: 0, delta: [0.001, 0.05]}
  - {workloads: knn, datasets: mnist5k, systems: [rptrees, faiss], set: {probes: 5}}
  # USearch is left out of `vectors`, where it takes several times as long as the others to reach a recall of 0.7.
  - workloads: knn
    datasets: mnist5k
    systems: [pynndescent, usearch]
    repeats: 1
    set: {spare: 2, delta: 0.05, connectivity: 8, expansion: 24}
  - workloads: ingest
    datasets: geometric
    systems: store
    rounds: 3
  - workloads: ingest
    datasets: geometric-x10
    repeats: 1
targets:
  - {measure: against-libraries, workloads: *four, datasets: skewed, must: 1.3, goal: 4}
  - {measure: against-libraries, quantity: first, workloads: *four, datasets: skewed, must: 0.9, goal: 2}
  - {measure: against-libraries, quantity: first, workloads: *four, datasets: *small, must: 0.7, goal: 1.5}
  - {measure: superstep-microseconds, workloads: bfs, datasets: [short-path, long-path], must: 20, goal: 1}
  # The dynamic graph runs PageRank on skewed too, and has a memory target of its own.
  - {measure: bytes-per-arc, workloads: pagerank, datasets: skewed, of: {system: pregel}, must: 10, goal: 6}
  - {measure: against-libraries, workloads: ingest, datasets: geometric-x10, must: 1, goal: 2}
  - {measure: time-growth, workloads: ingest, datasets: [geometric, geometric-x10], must: 1.3, goal: 1}
  - {measure: memory-growth, workloads: ingest, datasets: [geometric, geometric-x10], must: 1.3, goal: 1}
  - {measure: against-libraries, workloads: knn, datasets: [vectors, mnist5k], must: 1.5, goal: 4}
