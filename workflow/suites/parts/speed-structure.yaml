title: Triangles, cores and communities on large real graphs
fresh: true
rounds: [1, 3]
repeats: 1
timeout: 600
experiments:
  - {workloads: triangles, datasets: &real [USA-road-d.NY, FLA, cnr-2000, ego-Twitter], systems: [structure, gap, graphblas, networkit]}
  - {workloads: kcore, datasets: *real, systems: [structure, networkit, igraph]}
  - {workloads: communities, datasets: *real, systems: [structure, networkit, igraph], set: {weights: unit}}
targets:
  - title: Against the fastest rival, in the mean
    measure: against-libraries
    quantity: first
    workloads: [triangles, kcore]
    datasets: *real
    mean: true
    must: 1.3
    goal: 3
  - title: Communities within 0.005 of the best modularity, in the mean
    measure: against-libraries
    quantity: first
    workloads: communities
    datasets: *real
    mean: true
    must: 1.5
    goal: 5
