title: Matching against its targets
description: Each system at its best settings, in three alternating rounds of one sitting. Run it on a quiet machine.
fresh: true
rounds: 3
repeats: 3
timeout: 1200
datasets:
  skewed: rmat:scale=20
  flat: grid:side=1000
experiments:
  - {workloads: matching, datasets: [skewed, flat], systems: [suitor, networkit]}
  # Weights and bytes are the same in every round.
  - workloads: matching
    datasets: &solvable [wing, fe_4elt2, astro-ph, email-Enron, wiki-Vote]
    systems: [suitor, twothirds, networkit, lemon]
    rounds: 1
    repeats: 1
  - workloads: matching
    datasets: skewed
    systems: [ld, ld2d]
    ranks: 16
    threads: 1
    rounds: 1
    repeats: 1
    set: {exchange: dense}
  - workloads: partition
    datasets: &cut [flat, wing, fe_4elt2, astro-ph, email-Enron, wiki-Vote]
    set: {parts: 32}
targets:
  - title: Suitor against NetworKit's
    measure: ratio
    workloads: matching
    datasets: [skewed, flat]
    of: {system: networkit, matcher: suitor}
    over: {system: suitor}
    must: 2
    goal: 5
  - title: Weight of twothirds over the optimum
    measure: share-of-optimum
    workloads: matching
    datasets: *solvable
    of: {system: twothirds}
    mean: true
    must: 0.97
    goal: 0.99
  - title: Bytes of ld2d over dense ld, 16 ranks
    measure: ratio
    workloads: matching
    datasets: skewed
    quantity: bytes_sent
    of: {system: ld2d, ranks: 16}
    over: {system: ld, exchange: dense, ranks: 16}
    at_most: true
    must: 0.333
    goal: 0.1
  - title: Cut over METIS's
    measure: ratio
    workloads: partition
    datasets: *cut
    quantity: cut
    of: {system: multilevel}
    over: {system: metis}
    mean: true
    at_most: true
    must: 1.05
    goal: 0.97
  - title: Against METIS
    measure: ratio
    workloads: partition
    datasets: *cut
    of: {system: metis}
    over: {system: multilevel}
    must: 0.5
    goal: 2
