title: The claims about embeddings
fresh: true
rounds: 3
repeats: 1
experiments:
  - workloads: embedding
    datasets: cora
    systems: [force, deepwalk, distger-style]
    set: {holdout: 0.1}
  - workloads: embedding
    datasets: cora
    systems: [harp-style, pbg, spectral, random]
    rounds: 1
    set: {holdout: 0.1}
  - workloads: embedding
    datasets: cora
    systems: force
    ranks: 4
    threads: 1
    set: {holdout: 0.1}
  # Counts need one launch, and no more cores than there are.
  - workloads: embedding
    datasets: rmat:scale=15
    systems: force
    ranks: 8
    threads: 1
    rounds: 1
    set: {holdout: 0, walk: 0, epochs: 10, strategy: [pull, push]}
  - workloads: embedding
    datasets: rmat:scale=15
    systems: force
    ranks: 8
    threads: 1
    rounds: 1
    set: {holdout: 0, walk: 0, epochs: 10, budget: [1, 2]}
  - workloads: spmm
    datasets: rmat:scale=15
    systems: [force, dense-shifting]
    ranks: 8
    threads: 1
    rounds: 1
  - workloads: embedding
    datasets: rmat:scale=19
    systems: force
    ranks: 2
    threads: 1
    set: {holdout: 0, walk: 0, epochs: 2, batch: [0, 16384], strategy: [pull, push]}
  - workloads: embedding
    datasets: rmat:scale=19
    systems: force
    ranks: 2
    threads: 1
    set: {holdout: 0, walk: 0, epochs: 2, batch: 16384, strategy: pull, overlap: true}
  - workloads: spmm
    datasets: rmat:scale=19
    systems: [force, dense-shifting, petsc]
    ranks: 2
    threads: 1
claims:
  - source: &source Ranawaka and Azad
    hardware: &hardware Perlmutter's CPU nodes, 4 ranks of 32 threads on each
    statement: Force-directed embedding classifies vertices as well as DeepWalk.
    setting: Micro-F1 over DeepWalk's
    expect: same
    as_published: {datasets: [flickr, pubmed, youtube]}
    test: {measure: ratio, workloads: embedding, quantity: micro_f1, of: {system: force, epochs: 40, ranks: 1}, over: {system: deepwalk, walks: 10}}
  - source: *source
    hardware: *hardware
    statement: It predicts links as well as DeepWalk.
    setting: AUC over DeepWalk's
    expect: same
    as_published: {datasets: [flickr, pubmed, youtube]}
    test: {measure: ratio, workloads: embedding, quantity: auc, of: {system: force, epochs: 40, ranks: 1}, over: {system: deepwalk, walks: 10}}
  - source: *source
    hardware: *hardware
    statement: It reaches the baselines' accuracy in less time.
    setting: The fastest baseline's time, over ours to within a point of its micro-F1
    test: {measure: time-to-accuracy, workloads: embedding, of: {system: force}, over: {system: [deepwalk, harp-style, distger-style, pbg]}}
  - source: *source
    hardware: *hardware
    statement: With minibatches, push moves fewer bytes than pull.
    setting: Pull's bytes over push's
    test:
      measure: ratio
      workloads: embedding
      quantity: bytes_sent
      of: {strategy: pull, walk: 0, batch: &minibatch [256, 16384], ranks: &counted [8, 128]}
      over: {strategy: push, walk: 0, batch: *minibatch, ranks: *counted}
  - source: *source
    hardware: *hardware
    statement: The adaptive hybrid moves fewer bytes than pull.
    setting: Pull's bytes over those at a budget of 1
    test:
      measure: ratio
      workloads: embedding
      quantity: bytes_sent
      of: {strategy: pull, walk: 0, batch: *minibatch, ranks: *counted}
      over: {strategy: adaptive, budget: 1, walk: 0, batch: *minibatch, ranks: *counted}
  - source: *source
    hardware: *hardware
    statement: The adaptive hybrid needs less memory than push.
    setting: Push's cache over that at a budget of 1
    test:
      measure: ratio
      workloads: embedding
      quantity: cache_bytes
      of: {strategy: push, walk: 0, batch: *minibatch, ranks: *counted}
      over: {strategy: adaptive, budget: 1, walk: 0, batch: *minibatch, ranks: *counted}
  - source: *source
    hardware: *hardware
    statement: Pull is fastest at full batch.
    setting: Push's time over pull's. Ours then send the same messages
    test:
      measure: ratio
      workloads: embedding
      of: {strategy: push, batch: 0, ranks: &timed [2, 128]}
      over: {strategy: pull, batch: 0, ranks: *timed}
  - source: *source
    hardware: *hardware
    statement: Overlapping messages with computation shortens the run.
    setting: Pull's time without overlap, over that with it
    test:
      measure: ratio
      workloads: embedding
      of: {overlap: false, strategy: pull, batch: 16384, ranks: *timed}
      over: {overlap: true, strategy: pull, batch: 16384, ranks: *timed}
  - source: *source
    hardware: *hardware
    statement: Sparsity-aware SpMM is faster than 1.5D dense shifting.
    published: 5
    setting: Against our reimplementation, with the same local kernel
    test: {measure: ratio, workloads: spmm, of: {system: dense-shifting, ranks: *timed}, over: {system: force, ranks: *timed}}
  - source: *source
    hardware: *hardware
    statement: Eight times the resources give eight times the speed.
    published: 8
    setting: 16 ranks against 128, with minibatches of 16,384
    needs: 32 nodes, and the paper suite
    as_published: {datasets: [arabic-2005, it-2004, GAP-web, uk-2002, twitter7], ranks: 128}
    test:
      measure: ratio
      workloads: embedding
      of: {strategy: adaptive, batch: 16384, ranks: 16}
      over: {strategy: adaptive, batch: 16384, ranks: 128}
