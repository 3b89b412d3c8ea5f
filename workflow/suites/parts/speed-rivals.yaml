title: PageRank against two distributed systems
description: Both rivals are separate installs, and `edgemark doctor` says how to get them.
fresh: true
rounds: [1, 3]
repeats: 1
timeout: 1200
datasets:
  # The smallest such graph that is larger than a 32 MiB cache. Spark needs one with no isolated vertex.
  rmat-18: rmat:scale=18,edge_factor=20,isolated=false
experiments:
  - {workloads: pagerank, datasets: rmat-18, systems: [pregel, pbgl], ranks: all, threads: 1}
  - {workloads: pagerank, datasets: rmat-18, systems: [pregel, spark]}
targets:
  - {measure: against-libraries, workloads: pagerank, datasets: rmat-18, rival: pbgl, must: 5, goal: 40}
  - {measure: against-libraries, workloads: pagerank, datasets: rmat-18, rival: spark, must: 30, goal: 200}
