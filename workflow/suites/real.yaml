title: Real graphs
description: >-
  Two road networks, a web crawl and a social network of millions of edges, against GAP and the libraries; then smaller
  graphs of every format, and the embedding of BlogCatalog.
claims: published
include: parts/speed-real.yaml
rounds: [1, 3]
repeats: 3
timeout: 600
experiments:
  - workloads: [pagerank, bfs, sssp, wcc]
    datasets: [email-Enron, wiki-Vote, wing]
    systems: [pregel, gap, scipy]
    set: {sources: 3, precision: 32}
  - {workloads: pagerank, datasets: [email-Enron, wiki-Vote, wing], systems: graphblas, set: {precision: 32}}
  - workloads: embedding
    datasets: blogcatalog
    systems: [force, cleora, prone]
    repeats: 1
    set: {iterations: [20, 40], step: [1, 3]}
  - {workloads: pagerank, datasets: email-Enron, systems: pregel, ranks: [1, 2, 4, 8], threads: 1}
  # These are too small to time. Shortest paths take the magnitudes of the first six's values, some of which are negative.
  - workloads: sssp
    datasets: [soc-sign-bitcoinotc, bcsstk13, zenios, west0067, cryg2500, lp_afiro]
    systems: pregel
    set: {weights: abs}
  - workloads: sssp
    datasets:
      [ca-GrQc, email-Eu-core, CollegeMsg, jagmesh7, karate, lesmis, power, foodweb-baydry, cora, umls,
       "knn:vectors=digits,k=10"]
    systems: pregel
