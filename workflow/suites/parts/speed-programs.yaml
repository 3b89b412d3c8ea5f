title: Speed of plain vertex programs, label propagation, clustering and flows
fresh: true
rounds: [1, 4]
repeats: 1
timeout: 1200
datasets:
  rmat-17: rmat:scale=17
  layers: flow:side=24,layers=48
  medium: rmat:scale=18
experiments:
  - {workloads: &four [pagerank, bfs, sssp, wcc], datasets: medium, systems: [pregel, plain-programs], rounds: 3}
  - {workloads: cdlp, datasets: &real [USA-road-d.NY, FLA, cnr-2000, ego-Twitter]}
  - {workloads: lcc, datasets: *real}
  # igraph takes seventy times as long as SciPy on the first of these, and is never the fastest.
  - {workloads: maxflow, datasets: [rmat-17, USA-road-d.NY, layers], systems: [pregel, ortools, scipy]}
targets:
  - title: A plainly written program over our own
    measure: ratio
    workloads: *four
    datasets: medium
    of: {system: plain-programs}
    over: {system: pregel}
    at_most: true
    must: 3
    goal: 1.2
  - {measure: against-libraries, workloads: [cdlp, lcc], datasets: *real, quantity: first, mean: true, must: 1.3, goal: 3}
  - {measure: against-libraries, workloads: maxflow, datasets: [rmat-17, USA-road-d.NY, layers], must: 0.5, goal: 1.5}
