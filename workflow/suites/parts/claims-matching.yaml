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
claims:
  - source: &talk Mandulak and Slota
    statement: LD matching mostly needs fewer coarsening levels than METIS's own heavy-edge matching.
    setting: &swapped Matchers swapped inside our partitioner, not inside METIS; 32 parts
    expect: below
    test:
      {measure: ratio, workloads: partition, quantity: levels, of: {matcher: ld}, over: {matcher: heavy-edge}}
  - source: *talk
    statement: 2/3−ε matching mostly needs fewer coarsening levels than METIS's own heavy-edge matching.
    setting: *swapped
    expect: below
    test:
      {measure: ratio, workloads: partition, quantity: levels, of: {matcher: twothirds}, over: {matcher: heavy-edge}}
  - source: *talk
    statement: The edge cut stays about the same with LD matching.
    setting: *swapped
    expect: same
    test:
      {measure: ratio, workloads: partition, quantity: cut, of: {matcher: ld}, over: {matcher: heavy-edge}}
  - source: *talk
    statement: The edge cut stays about the same with 2/3−ε matching.
    setting: *swapped
    expect: same
    test:
      {measure: ratio, workloads: partition, quantity: cut, of: {matcher: twothirds}, over: {matcher: heavy-edge}}
  - source: *talk
    statement: Approximate matching is far faster than optimal matching.
    setting: LEMON's time over that of our threaded Suitor
    needs: LEMON, on a graph larger than the cache
    test: {measure: ratio, workloads: matching, of: {system: lemon}, over: {system: suitor}}
  - source: *talk
    hardware: GPUs
    statement: Approximate matching is faster still on a GPU.
    setting: Suitor's time on the CPU over that on the GPU
    needs: a GPU
    test: {measure: ratio, workloads: matching, of: {system: suitor, device: cpu}, over: {system: suitor, device: cuda}}
  - source: *talk
    hardware: GPUs
    statement: Sparse 2D exchange relieves the communication that limits multi-GPU LD.
    setting: Bytes of ld2d over those of our own dense 1D exchange, on 16 CPU ranks
    expect: below
    test:
      measure: ratio
      workloads: matching
      quantity: bytes_sent
      of: {system: ld2d, ranks: 16}
      over: {system: ld, exchange: dense, ranks: 16}
  - source: *talk
    statement: 2D blocks balance the nonzeros better than 1D rows.
    setting: Arcs of the fullest of 16 ranks, 2D over 1D. Our 1D ranges are already cut by arcs
    expect: below
    test:
      measure: ratio
      workloads: matching
      quantity: arc_imbalance
      of: {system: ld2d, ranks: 16}
      over: {system: ld, ranks: 16}
  - source: *talk
    hardware: GPUs
    statement: Sparse 2D LD scales strongly on most graphs.
    setting: Time of ld2d on one CPU rank over that on four, the smallest square grid
    needs: four cores
    test:
      measure: ratio
      workloads: matching
      of: {system: ld2d, ranks: 1, threads: 1}
      over: {system: ld2d, ranks: 4, threads: 1}
  - source: *talk
    hardware: GPUs
    statement: Sparse 2D LD levels off at 64 ranks.
    setting: Time of ld2d on 64 CPU ranks over that on 144
    needs: the paper suite, on 144 cores
    expect: same
    within: 0.25
    test: {measure: ratio, workloads: matching, of: {system: ld2d, ranks: 64}, over: {system: ld2d, ranks: 144}}
