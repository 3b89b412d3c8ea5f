title: Pregel at the published sizes
description: >-
  XPregel's strong scaling on RMAT of scale 25 and 28, and its weak scaling at scale 22 a node, where a node is one rank
  of 16 threads. Spark stands in for Giraph, on one node. HyperANF runs until no counter changes, where the talk timed
  one iteration. The talk names no graph for MaxFlow.
rounds: 3
repeats: 1
timeout: 14400
claims: published
experiments:
  - workloads: pagerank
    datasets: rmat:scale=25
    systems: [pregel, pbgl]
    ranks: [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024]
    threads: 1
  - {workloads: pagerank, datasets: "rmat:scale=25,isolated=false", systems: [pregel, spark], threads: 16}
  - {workloads: hyperanf, datasets: rmat:scale=28, systems: pregel, ranks: [16, 32, 64, 128], threads: 16}
  - &weak {workloads: [pagerank, hyperanf], datasets: rmat:scale=22, systems: pregel, ranks: 1, threads: 16}
  - {<<: *weak, datasets: rmat:scale=23, ranks: 2}
  - {<<: *weak, datasets: rmat:scale=24, ranks: 4}
  - {<<: *weak, datasets: rmat:scale=25, ranks: 8}
  - {<<: *weak, datasets: rmat:scale=26, ranks: 16}
  - {<<: *weak, datasets: rmat:scale=27, ranks: 32}
  - {<<: *weak, datasets: rmat:scale=28, ranks: 64}
  # PBGL has no threads, so it gets the same cores as ranks.
  - &pbgl {workloads: pagerank, datasets: rmat:scale=22, systems: pbgl, ranks: 16}
  - {<<: *pbgl, datasets: rmat:scale=23, ranks: 32}
  - {<<: *pbgl, datasets: rmat:scale=24, ranks: 64}
  - {<<: *pbgl, datasets: rmat:scale=25, ranks: 128}
  - {<<: *pbgl, datasets: rmat:scale=26, ranks: 256}
  - {<<: *pbgl, datasets: rmat:scale=27, ranks: 512}
  - {<<: *pbgl, datasets: rmat:scale=28, ranks: 1024}
  # What packing on all threads, lasting buffers and flat messages buy.
  - {workloads: hyperanf, datasets: rmat:scale=26, systems: pregel, ranks: 16, threads: 16, set: {packing: serial}}
  - {workloads: hyperanf, datasets: rmat:scale=26, systems: pregel, ranks: 16, threads: 16, set: {buffers: fresh}}
  - &flow {workloads: maxflow, datasets: rmat:scale=22, systems: pregel, ranks: 4, threads: 16}
  - {<<: *flow, set: {packing: pickle}}
