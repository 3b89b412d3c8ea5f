title: Embeddings at the published sizes
description: >-
  Ranawaka and Azad ran 4 ranks of 32 threads on each of up to 256 nodes. Our engine on one rank with form=paper is
  Force2Vec's plain form. PyTorch-BigGraph runs in its own distributed mode, with a machine for each node; our
  reimplementation of DistGER has none.
rounds: 3
repeats: 1
timeout: 14400
claims: published
experiments:
  - workloads: embedding
    datasets: &labelled [pubmed, flickr, youtube, com-Orkut]
    systems: [force, deepwalk, harp-style, distger-style, pbg]
    threads: 128
    set: {holdout: 0.1, form: [spectral, paper]}
  - {workloads: embedding, datasets: *labelled, systems: force, ranks: [4, 16], threads: 32, set: {holdout: 0.1}}
  - {workloads: embedding, datasets: *labelled, systems: pbg, ranks: 4, threads: 128, set: {holdout: 0.1}}
  - workloads: embedding
    datasets: &large [uk-2002, arabic-2005, it-2004, GAP-web, twitter7]
    systems: force
    ranks: [16, 32, 64, 128, 256, 512, 1024]
    threads: 32
    set: {holdout: 0, form: paper, epochs: 10, batch: 16384}
  - workloads: embedding
    datasets: *large
    systems: pbg
    ranks: [4, 8, 16, 32, 64]
    threads: 128
    rounds: 1
    timeout: 86400
    set: {holdout: 0, epochs: 10}
  - workloads: embedding
    datasets: *large
    systems: force
    ranks: 128
    threads: 32
    set: {holdout: 0, form: paper, epochs: 10, batch: [0, 16384], strategy: [pull, push], overlap: [false, true]}
  - workloads: spmm
    datasets: *large
    systems: [force, dense-shifting]
    ranks: [16, 128, 1024]
    threads: 32
  # PETSc has no threads.
  - {workloads: spmm, datasets: com-Orkut, systems: [force, petsc], ranks: [128, 512], threads: 1}
  - {workloads: knn, datasets: [MNIST, BIGANN], systems: rptrees, ranks: [1, 4, 16], threads: 32, set: {k: 10}}
  - workloads: embedding
    datasets: ["knn:vectors=MNIST,k=10", "knn:vectors=BIGANN,k=10"]
    systems: force
    threads: 128
    set: {dim: [2, 3], similarity: t, form: paper, negatives: 16, rate: 0.4, epochs: 1000, weights: unit, holdout: 0}
