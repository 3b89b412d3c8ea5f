title: Node embedding
rounds: 1
repeats: 1
datasets:
  digits-knn: {from: "knn:vectors=digits,k=10", directed: false}
experiments:
  - workloads: embedding
    datasets: cora
    systems: [force, cleora, deepwalk, prone, spectral]
    rounds: [1, 2]
    set: {holdout: 0.1}
  - workloads: embedding
    datasets: digits-knn
    systems: force
    set: {dim: [2, 3], similarity: t, form: paper, negatives: 16, rate: 0.4, epochs: 1000, weights: unit}
  - workloads: embedding
    datasets: rmat:scale=13
    systems: force
    ranks: 4
    threads: 1
    set: {form: paper, epochs: 5, holdout: 0, budget: [0, 1, 3]}
  - workloads: spmm
    datasets: rmat:scale=15
    systems: [force, graphblas, scipy]
    rounds: [1, 2]
    repeats: 3
