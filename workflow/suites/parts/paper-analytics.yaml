title: Pregel at the published sizes
description: XPregel's strong scaling on RMAT of scale 25 and 28, and its weak scaling from scale 22 on one node.
rounds: 3
repeats: 1
timeout: 14400
experiments:
  - {workloads: pagerank, datasets: rmat:scale=25, systems: [pregel, pbgl], ranks: [1, 4, 16, 64, 128], threads: 1}
  - {workloads: pagerank, datasets: "rmat:scale=25,isolated=false", systems: [pregel, spark]}
  - {workloads: hyperanf, datasets: rmat:scale=28, systems: pregel, ranks: [16, 32, 64, 128], threads: 1}
  - {workloads: &weak [pagerank, hyperanf], datasets: rmat:scale=22, systems: pregel, ranks: 1, threads: 1}
  - {workloads: *weak, datasets: rmat:scale=24, systems: pregel, ranks: 4, threads: 1}
  - {workloads: *weak, datasets: rmat:scale=26, systems: pregel, ranks: 16, threads: 1}
  - {workloads: *weak, datasets: rmat:scale=28, systems: pregel, ranks: 64, threads: 1}
