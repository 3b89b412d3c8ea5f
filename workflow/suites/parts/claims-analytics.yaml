title: Claims about Pregel
fresh: true
rounds: 3
repeats: 1
timeout: 1200
datasets:
  # The smallest such graph that is larger than a 32 MiB cache. Spark needs one with no isolated vertex.
  rmat-18: rmat:scale=18,edge_factor=20,isolated=false
  rmat-19: rmat:scale=19,edge_factor=20,isolated=false
  rmat-17: rmat:scale=17
experiments:
  - {workloads: pagerank, datasets: rmat-18, systems: [pregel, pbgl], ranks: all, threads: 1}
  - {workloads: pagerank, datasets: rmat-18, systems: [pregel, spark]}
  - {workloads: maxflow, datasets: rmat-17, systems: pregel, ranks: all, threads: 1}
  - {workloads: maxflow, datasets: rmat-17, systems: pregel, ranks: all, threads: 1, set: {packing: pickle}}
  - {workloads: hyperanf, datasets: rmat-18, systems: pregel, repeats: 3}
  - {workloads: hyperanf, datasets: rmat-18, systems: pregel, repeats: 3, set: {packing: serial}}
  - {workloads: hyperanf, datasets: rmat-18, systems: pregel, repeats: 3, set: {buffers: fresh}}
  - {workloads: [pagerank, hyperanf], datasets: rmat-18, systems: pregel, ranks: [1, 2], threads: 1, repeats: 3}
  - {workloads: [pagerank, hyperanf], datasets: rmat-19, systems: pregel, ranks: 2, threads: 1, repeats: 3}
  - {workloads: pagerank, datasets: [wing, email-Enron], systems: pregel, ranks: 4, threads: 1, rounds: 1}
  - workloads: pagerank
    datasets: [wing, email-Enron]
    systems: pregel
    ranks: 4
    threads: 1
    rounds: 1
    set: {partition: multilevel}
targets:
  - {measure: against-libraries, workloads: pagerank, datasets: rmat-18, rival: pbgl, must: 5, goal: 40}
  - {measure: against-libraries, workloads: pagerank, datasets: rmat-18, rival: spark, must: 30, goal: 200}
