title: Smoke test of the analytics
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
  - {workloads: [cdlp, lcc, hyperanf, maxflow], datasets: rmat:scale=11, systems: pregel}
  # PyNNDescent is left out: its first run compiles for over a minute.
  - workloads: knn
    datasets: digits
    systems: [rptrees, faiss, sklearn]
  - workloads: wcc
    datasets: knn:vectors=digits,k=10
    systems: [pregel, scipy]
  - workloads: ingest
    datasets: rmat:scale=11
