title: Claims about matching
description: Coarsening by each matcher, approximate against optimal matching, and two exchanges on up to 16 ranks.
fresh: true
rounds: 1
repeats: 1
timeout: 1200
claims: published
experiments:
  - workloads: partition
    datasets: [wing, fe_4elt2, "mesh:side=40", PGPgiantcompo, astro-ph, email-Enron]
    systems: multilevel
    set: {parts: 32, clusters: false, matcher: &swapped [heavy-edge, ld, twothirds]}
  - workloads: partition
    datasets: [wing, fe_4elt2, astro-ph]
    systems: multilevel
    set: {parts: [8, 128], clusters: false, matcher: *swapped}
  - {workloads: matching, datasets: rmat:scale=17, systems: [suitor, lemon], rounds: 2}
  - workloads: matching
    datasets: rmat:scale=17
    systems: [ld, ld2d]
    threads: 1
    rounds: 4
    set: {exchange: dense}
  - workloads: matching
    datasets: [rmat:scale=17, grid:side=300, email-Enron]
    systems: [ld, ld2d]
    ranks: [4, 16]
    threads: 1
    set: {exchange: dense}
