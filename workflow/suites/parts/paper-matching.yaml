title: Matching at the published scale
description: >-
  Strong scaling on GPUs, a rank to each, past the plateau that Mandulak and Slota found at 64 ranks; the same on CPUs,
  up to 1,024; and coarsening on meshes of 2 thousand to 13 million vertices and on real graphs. The graphs are of the
  published kinds and sizes, not their own list.
rounds: 3
repeats: 3
timeout: 7200
claims: published
experiments:
  - &scaling
    workloads: matching
    datasets: [kron_g500-logn21, com-Orkut, uk-2002, road_usa]
    systems: [ld, ld2d]
    ranks: [1, 4, 9, 16, 36, 64, 144]
    threads: 1
    device: [cpu, cuda]
    set: {exchange: [dense, sparse], weights: random}
  - {<<: *scaling, systems: ld2d, ranks: [256, 1024], device: cpu, set: {weights: random}}
  - workloads: matching
    datasets: [com-Amazon, ldoor, kron_g500-logn21]
    systems: [suitor, ld, twothirds, networkit, lemon]
    threads: 32
    device: [cpu, cuda]
    set: {weights: random}
  - workloads: partition
    datasets: [bcsstk13, fe_4elt2, wing, ldoor, "mesh:side=235", astro-ph, email-Enron, com-Amazon]
    threads: 32
    set: {parts: 32, weights: unit, clusters: false, matcher: [heavy-edge, ld, twothirds]}
  - workloads: partition
    datasets: [wing, ldoor, com-Amazon]
    threads: 32
    set: {parts: [8, 128], weights: unit, clusters: false, matcher: [heavy-edge, ld, twothirds]}
