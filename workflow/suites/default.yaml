title: Graph analytics on one machine
description: >-
  Our Pregel engine beside four libraries, on a skewed graph, a flat one and two real networks,
  and then on more and more ranks.
repeats: 6
timeout: 600
datasets:
  skewed: rmat:scale=17
  flat: grid:side=300
experiments:
  - workloads: [pagerank, bfs, sssp, wcc]
    datasets: [skewed, flat, email-Enron, wiki-Vote]
    set: {sources: 2, precision: [32, 64]}
  - workloads: [pagerank, bfs, sssp, wcc]
    datasets: skewed
    threads: [1, doubling]
    systems: pregel
    set: {sources: 2}
  - workloads: [pagerank, bfs, sssp, wcc]
    datasets: skewed
    threads: 1
    ranks: doubling
    set: {sources: 2, precision: 32}
  - workloads: [pagerank, bfs]
    datasets: [skewed, flat]
    systems: pregel
    ranks: [1, 2, 4, 8]
    threads: 1
    set: {sources: 2}
