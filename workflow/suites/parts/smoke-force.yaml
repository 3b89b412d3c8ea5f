title: Smoke test of embeddings
rounds: 1
repeats: 1
timeout: 300
experiments:
  - workloads: embedding
    datasets: knn:vectors=digits,k=10
    systems: force
    ranks: 2
    threads: 1
    set: {dim: 2, similarity: t, form: paper, negatives: 16, rate: 0.4, epochs: 200, weights: unit}
  - {workloads: spmm, datasets: rmat:scale=11, systems: [force, dense-shifting], ranks: 2, threads: 1}
