# The rows of the README's table of speed. Each is read from the newest folder whose suite is `suite` or includes it.
- work: PageRank, BFS, SSSP and WCC on four large real graphs
  suite: speed-real
  workloads: &four [pagerank, bfs, sssp, wcc]
  datasets: &real [USA-road-d.NY, FLA, cnr-2000, ego-Twitter]
- work: the same, against libraries alone
  suite: speed-real
  workloads: *four
  datasets: *real
  rivals: [graphblas, mkl, networkit, scipy]
- work: the same on RMAT
  suite: speed-analytics
  workloads: *four
  datasets: [skewed]
  # Other parts of the suite have other problems on this graph.
  params: {sources: 3, iterations: 30}
- {work: the same on three small graphs, suite: real, workloads: *four, datasets: [email-Enron, wiki-Vote, wing]}
- {work: Betweenness on the large real graphs, suite: speed-betweenness, workloads: [betweenness], datasets: *real}
- {work: Communities on them, suite: speed-structure, workloads: [communities], datasets: *real}
- {work: Matching on them, suite: speed-matching, workloads: [matching], datasets: *real}
- {work: "Partitioning them, where our cut and a rival's are both near the best", suite: speed-matching, workloads: [partition], datasets: *real}
- {work: Sparse-dense product on them, suite: speed-force, workloads: [spmm], datasets: *real}
- work: Node embedding of labelled graphs
  suite: speed-force
  workloads: [embedding]
  datasets: [cora, citeseer, pubmed, blogcatalog]
- {work: Batches of inserts and deletes, suite: speed-dynamic, workloads: [stream], datasets: [skewed-dynamic]}
- {work: Reading an edge list, suite: speed-analytics, workloads: [ingest], datasets: [geometric-x10]}
