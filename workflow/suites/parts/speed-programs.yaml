title: Speed of label propagation, clustering and flows
fresh: true
rounds: 3
repeats: 1
timeout: 1200
datasets:
  rmat-17: rmat:scale=17
  grid-500: grid:side=500
  layers: flow:side=24,layers=48
experiments:
  - {workloads: cdlp, datasets: [rmat-17, email-Enron, grid-500]}
  - {workloads: lcc, datasets: [rmat-17, email-Enron, grid-500], systems: [pregel, networkit, igraph]}
  # igraph takes seventy times as long as SciPy on the first of these, and is never the fastest.
  - {workloads: maxflow, datasets: [rmat-17, email-Enron, layers], systems: [pregel, ortools, scipy]}
targets:
  - {measure: against-libraries, workloads: [cdlp, lcc], datasets: [rmat-17, email-Enron, grid-500], must: 1, goal: 3}
  - {measure: against-libraries, workloads: maxflow, datasets: [rmat-17, email-Enron, layers], must: 0.2, goal: 1}
