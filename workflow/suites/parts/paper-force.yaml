title: Embeddings at the published sizes
description: Ranawaka and Azad ran 4 ranks of 32 threads on each of up to 256 nodes.
rounds: 3
repeats: 1
timeout: 14400
experiments:
  - workloads: embedding
    datasets: [pubmed, flickr, youtube, com-Orkut]
    systems: [force, deepwalk, harp-style, distger-style, pbg, random]
    set: {holdout: 0.1}
  - workloads: embedding
    datasets: &large [uk-2002, arabic-2005, it-2004, GAP-web, twitter7]
    systems: force
    ranks: [16, 32, 64, 128, 256, 512, 1024]
    threads: 32
    set: {holdout: 0, walk: 0, epochs: 10, batch: 16384}
  - workloads: embedding
    datasets: *large
    systems: force
    ranks: 128
    threads: 32
    set: {holdout: 0, walk: 0, epochs: 10, batch: [0, 16384], strategy: [pull, push], overlap: [false, true]}
  - workloads: spmm
    datasets: *large
    systems: [force, dense-shifting, petsc]
    ranks: 128
    threads: 32
  - workloads: embedding
    datasets: ["knn:vectors=MNIST,k=10", "knn:vectors=BIGANN,k=10"]
    systems: force
    set: {dim: [2, 3], similarity: t, walk: 0, negatives: 16, rate: 0.4, epochs: 1000, weights: unit, holdout: 0}
