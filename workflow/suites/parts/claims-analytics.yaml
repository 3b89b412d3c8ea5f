title: Claims about Pregel
fresh: true
experiments:
  - {workloads: pagerank, datasets: rmat:scale=19, systems: pregel, ranks: doubling, threads: 1}
