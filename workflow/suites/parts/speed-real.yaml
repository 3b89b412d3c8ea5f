title: The four kernels on large real graphs
description: Two road networks, a web crawl and a social network, against GAP and the libraries at their best settings.
rounds: [1, 8]
repeats: 3
timeout: 600
experiments:
  - workloads: &four [pagerank, bfs, sssp, wcc]
    datasets: &real [USA-road-d.NY, FLA, cnr-2000, ego-Twitter]
    systems: [pregel, gap, scipy]
    set: {sources: 3, precision: 32, reorder: [false, true]}
  - {workloads: pagerank, datasets: *real, systems: [graphblas, mkl], set: {precision: 32, reorder: [false, true]}}
  # In single precision, the sums at this graph's hubs are too rough to be valid.
  - {workloads: pagerank, datasets: cnr-2000, systems: [graphblas, mkl, scipy], set: {reorder: [false, true]}}
  # On roads, GraphBLAS pays a call from Python for each of thousands of levels, and is never the fastest.
  - {workloads: [bfs, sssp, wcc], datasets: [cnr-2000, ego-Twitter], systems: graphblas, repeats: 1, set: {sources: 3}}
  # It builds its own graph too slowly to be first, so it gets the order that suits its runs.
  - workloads: *four
    datasets: *real
    systems: networkit
    repeats: 1
    set: {sources: 3, components: parallel, reorder: true}
targets:
  - &mean
    title: Against the fastest rival, in the mean
    measure: against-libraries
    workloads: *four
    datasets: *real
    mean: overall
    must: 1.3
    goal: 3
  - {<<: *mean, quantity: first, must: 1, goal: 2}
  - &each {measure: against-libraries, workloads: *four, datasets: *real, must: 0.9, goal: 1.5}
  - {<<: *each, quantity: first, must: 0.7, goal: 1.2}
  - &libraries
    <<: *mean
    title: Against the libraries alone, in the mean
    rival: [graphblas, mkl, networkit, scipy]
    must: 2.5
    goal: 6
  - {<<: *libraries, quantity: first, must: 1.5, goal: 4}
