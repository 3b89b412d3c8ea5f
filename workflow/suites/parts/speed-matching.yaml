title: Matching against its targets
description: Each system at its best settings, in alternating rounds of one sitting. Run it on a quiet machine.
fresh: true
rounds: 3
repeats: 1
timeout: 1200
datasets:
  skewed: rmat:scale=20
experiments:
  - workloads: matching
    datasets: &large [cnr-2000, ego-Twitter, USA-road-d.NY, FLA, skewed]
    systems: [suitor, networkit]
    threads: 1
  # Weights and bytes are the same in every round.
  - workloads: matching
    datasets: &solvable [wing, fe_4elt2, astro-ph, email-Enron, wiki-Vote]
    systems: [suitor, twothirds, networkit, lemon]
    rounds: 1
  - workloads: matching
    datasets: skewed
    systems: [ld, ld2d]
    ranks: 16
    threads: 1
    rounds: 1
    set: {exchange: dense}
  - workloads: partition
    datasets: *large
    systems: [multilevel, kaminpar]
    set: {parts: [16, 64]}
  # These are here for their cuts.
  - workloads: partition
    datasets: [cnr-2000, ego-Twitter, USA-road-d.NY, FLA]
    systems: [metis, mtkahypar]
    rounds: 1
    set: {parts: [16, 64]}
  - workloads: partition
    datasets: [wing, astro-ph, email-Enron, wiki-Vote, "rmat:scale=15", "rmat:scale=17"]
    systems: [multilevel, metis]
    rounds: 1
    set: {parts: 32}
targets:
  - title: Suitor against NetworKit's, on one thread
    measure: ratio
    workloads: matching
    datasets: *large
    quantity: first
    of: {system: networkit, matcher: suitor}
    over: {system: suitor, threads: 1}
    must: 1.5
    goal: 4
  - title: Weight of twothirds over the optimum
    measure: share-of-optimum
    workloads: matching
    datasets: *solvable
    of: {system: twothirds}
    mean: true
    must: 0.98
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
  - &over-metis
    title: Cut over METIS's
    measure: ratio
    workloads: partition
    datasets:
      [cnr-2000, ego-Twitter, USA-road-d.NY, FLA, wing, astro-ph, email-Enron, wiki-Vote, "rmat:scale=15", "rmat:scale=17"]
    quantity: cut
    of: {system: multilevel}
    over: {system: metis}
    mean: true
    at_most: true
    must: 0.97
    goal: 0.9
  - {<<: *over-metis, title: "Cut over METIS's, each", mean: false, must: 1.03, goal: 1}
  - title: Cut over KaMinPar's
    measure: ratio
    workloads: partition
    datasets: *large
    quantity: cut
    of: {system: multilevel}
    over: {system: kaminpar}
    mean: true
    at_most: true
    must: 1.02
    goal: 0.97
  - title: Against KaMinPar
    measure: ratio
    workloads: partition
    datasets: *large
    of: {system: kaminpar}
    over: {system: multilevel}
    # The target above judges the cuts. Either side's may be too far above the best to be ranked.
    any_quality: true
    must: 1
    goal: 3
