title: Smoke test of the analytics
rounds: 1
repeats: 2
timeout: 300
experiments:
  - {workloads: pagerank, datasets: rmat:scale=11, systems: [graphblas, networkit]}
  - {workloads: pagerank, datasets: rmat:scale=11, systems: pregel, ranks: [1, 2, 4], threads: 1}
  - {workloads: [bfs, cdlp], datasets: rmat:scale=11, systems: pregel, ranks: 2, threads: 1}
  - {workloads: bfs, datasets: rmat:scale=11, systems: igraph}
  - {workloads: [sssp, lcc, hyperanf, maxflow], datasets: rmat:scale=11, systems: pregel}
  - {workloads: [triangles, betweenness, communities], datasets: rmat:scale=11, systems: structure}
  - {workloads: kcore, datasets: rmat:scale=11, systems: structure, ranks: 2, threads: 1}
  - {workloads: knn, datasets: digits, systems: [rptrees, faiss], ranks: 2, threads: 1}
  - {workloads: wcc, datasets: "knn:vectors=digits,k=10", systems: [pregel, scipy]}
  - {workloads: ingest, datasets: rmat:scale=11, systems: store}
