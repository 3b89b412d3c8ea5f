title: Claims about Pregel
fresh: true
include: speed-rivals.yaml
rounds: 4
repeats: 1
timeout: 1200
datasets:
  rmat-18: rmat:scale=18,edge_factor=20,isolated=false
  rmat-19: rmat:scale=19,edge_factor=20,isolated=false
  rmat-17: rmat:scale=17
claims: published
experiments:
  - {workloads: maxflow, datasets: rmat-17, systems: pregel, ranks: all, threads: 1, set: {form: paper}}
  - {workloads: maxflow, datasets: rmat-17, systems: pregel, ranks: all, threads: 1, set: {form: paper, packing: pickle}}
  - {workloads: hyperanf, datasets: rmat-18, systems: pregel}
  - {workloads: hyperanf, datasets: rmat-18, systems: pregel, repeats: 3, set: {packing: serial}}
  - {workloads: hyperanf, datasets: rmat-18, systems: pregel, repeats: 3, set: {buffers: fresh}}
  - {workloads: hyperanf, datasets: rmat-18, systems: pregel, ranks: [1, 2], threads: 1}
  - {workloads: hyperanf, datasets: rmat-19, systems: pregel, ranks: 2, threads: 1}
