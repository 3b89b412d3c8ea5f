title: The claims about embeddings
description: The paper's own form throughout, with its settings and the baselines' chosen on the validation vertices.
fresh: true
rounds: 2
repeats: 1
datasets:
  # Labelled, and larger than a 32 MiB cache, yet with few vertices for DeepWalk to walk from.
  planted: communities:vertices=36000,degree=300,mixing=0.5,exponent=4
claims: published
experiments:
  - workloads: embedding
    datasets: planted
    systems: [force, deepwalk]
    set: {holdout: 0, form: paper, epochs: [10, 40], walks: 10}
  - workloads: embedding
    datasets: [cora, blogcatalog]
    systems: [force, deepwalk]
    set: {holdout: 0.1, form: paper, similarity: [sigmoid, t], epochs: 400, walks: 10}
  - {workloads: embedding, datasets: cora, systems: [distger-style, harp-style, pbg], rounds: 1, set: {holdout: 0.1}}
  # Counts need one launch, and no more cores than there are.
  - &counted
    workloads: embedding
    datasets: [rmat:scale=14, grid:side=128]
    systems: force
    ranks: 8
    threads: 1
    rounds: 1
    set: {holdout: 0, form: paper, epochs: 10, strategy: [pull, push]}
  - {<<: *counted, set: {holdout: 0, form: paper, epochs: 10, budget: 1}}
  - &timed
    workloads: embedding
    datasets: rmat:scale=19
    systems: force
    ranks: 2
    threads: 1
    rounds: 3
    set: {holdout: 0, form: paper, epochs: 2, batch: [0, 16384], strategy: [pull, push]}
  - {<<: *timed, set: {holdout: 0, form: paper, epochs: 2, batch: 16384, strategy: pull, overlap: true}}
  - {<<: *timed, set: {holdout: 0, form: paper, epochs: 2, batch: 16384, strategy: adaptive}}
  - {<<: *timed, workloads: spmm, systems: [force, dense-shifting], set: {}}
