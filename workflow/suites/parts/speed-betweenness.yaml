title: Betweenness on large real graphs
fresh: true
rounds: [1, 6]
repeats: 1
timeout: 600
experiments:
  - {workloads: betweenness, datasets: &real [USA-road-d.NY, FLA, cnr-2000, ego-Twitter], systems: [structure, gap]}
  # It is far behind GAP, so one round shows it.
  - {workloads: betweenness, datasets: *real, systems: igraph, rounds: 1}
targets:
  - title: Against the fastest rival, in the mean
    measure: against-libraries
    quantity: first
    workloads: betweenness
    datasets: *real
    mean: true
    must: 1.3
    goal: 3
