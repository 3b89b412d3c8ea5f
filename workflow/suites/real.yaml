title: Real graphs
description: Networks from SNAP and matrices from SuiteSparse, solved by every system, and a graph of each other format.
repeats: 3
timeout: 600
experiments:
  - workloads: [pagerank, bfs, sssp, wcc]
    datasets: [ca-GrQc, email-Enron, wiki-Vote, email-Eu-core, CollegeMsg, jagmesh7, karate, wing]
    set: {sources: 4}
  # Shortest paths take the magnitudes of these graphs' values, some of which are negative.
  - workloads: [pagerank, bfs, sssp, wcc]
    datasets: [soc-sign-bitcoinotc, bcsstk13, zenios, west0067, cryg2500, lp_afiro]
    set: {sources: 4, weights: abs}
  - workloads: [pagerank, bfs]
    datasets: [email-Enron, wiki-Vote]
    systems: pregel
    ranks: [1, 2, 4, 8]
    threads: 1
    set: {sources: 4}
  - workloads: [pagerank, sssp]
    datasets: [lesmis, power, foodweb-baydry, cora, umls, "knn:vectors=digits,k=10"]
    systems: [pregel, scipy]
    set: {sources: 4}
