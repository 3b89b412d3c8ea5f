title: Half a billion edges on one machine
description: PageRank on 523 million edges, from the generator to the validator. It needs 20 GiB of free disk.
fresh: true
repeats: 1
memory: 16
timeout: 7200
experiments:
  - {workloads: pagerank, datasets: rmat:scale=25, systems: pregel}
targets:
  - {measure: peak-gibibytes, workloads: pagerank, datasets: rmat:scale=25, must: 5, goal: 3}
