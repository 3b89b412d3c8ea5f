title: Matching at the published scale
description: >-
  Strong scaling past the plateau that Mandulak and Slota found at 64 ranks, and coarsening on large meshes and real
  graphs. The graphs are of the published kinds and sizes, not their own list.
repeats: 6
timeout: 7200
experiments:
  - workloads: matching
    datasets: [kron_g500-logn21, com-Orkut, uk-2002, road_usa]
    systems: [ld, ld2d]
    ranks: [1, 4, 9, 16, 36, 64, 144]
    threads: 1
    set: {exchange: [dense, sparse], weights: random}
  - workloads: matching
    datasets: [com-Amazon, ldoor]
    systems: [suitor, twothirds, networkit, lemon]
    repeats: 3
    set: {weights: random}
  - workloads: partition
    datasets: [bcsstk13, wing, ldoor, "mesh:side=235", com-Amazon]
    repeats: 3
    set: {parts: 32, weights: unit, matcher: [heavy-edge, ld, twothirds]}
