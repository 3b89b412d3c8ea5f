title: Claims about matching
description: Coarsening by each matcher, approximate against optimal matching, and three exchanges on up to 16 ranks.
fresh: true
repeats: 1
timeout: 1200
experiments:
  - workloads: partition
    datasets: [wing, fe_4elt2, "mesh:side=40", PGPgiantcompo, astro-ph, email-Enron]
    set: {parts: 32, matcher: [heavy-edge, ld, suitor, twothirds]}
  - workloads: partition
    datasets: rmat:scale=17
    set: {parts: 32, constant_memory: [false, true]}
  - workloads: matching
    datasets: rmat:scale=17
    systems: [suitor, twothirds, greedy, networkit, lemon]
    repeats: 3
    set: {matcher: [suitor, path-growing]}
  - workloads: matching
    datasets: rmat:scale=17
    systems: [ld, ld2d]
    ranks: [1, 2]
    threads: 1
    repeats: 6
    set: {exchange: [dense, sparse]}
  - workloads: matching
    datasets: rmat:scale=17
    systems: [ld, ld2d]
    ranks: [4, 9, 16]
    threads: 1
    set: {exchange: [dense, sparse]}
