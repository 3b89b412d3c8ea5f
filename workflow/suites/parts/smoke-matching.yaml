title: Smoke test of matching
rounds: 1
repeats: 2
timeout: 300
experiments:
  - {workloads: matching, datasets: rmat:scale=11, systems: [suitor, ld, ld2d], ranks: 2, threads: 1}
  - {workloads: partition, datasets: rmat:scale=11, systems: multilevel, ranks: 2, threads: 1}
