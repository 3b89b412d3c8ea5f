title: Speed of embeddings against the targets
fresh: true
rounds: 3
repeats: 1
timeout: 1200
datasets:
  noisy: communities:vertices=4000,degree=16,mixing=0.5
  noisy-and-dense: communities:vertices=4000,degree=120,mixing=0.6
experiments:
  # Each round has the next seed. The validation vertices choose among a rival's settings. Cheaper ones than these,
  # such as 10 iterations or walks of 20 vertices, are far below that rival's best on every one of these graphs.
  - workloads: embedding
    datasets: &labelled [cora, citeseer, pubmed, blogcatalog]
    systems: [force, cleora, prone]
    set: {iterations: [20, 40], step: [1, 3]}
  - {workloads: embedding, datasets: [cora, citeseer, pubmed], systems: cleora, set: {whiten: false}}
  - {workloads: embedding, datasets: [cora, citeseer], systems: deepwalk, set: {walks: [2, 10]}}
  # DeepWalk takes ten times as long as the other rivals, so on the larger graphs it runs once.
  - {workloads: embedding, datasets: pubmed, systems: deepwalk, rounds: 1, set: {walks: 2}}
  - {workloads: embedding, datasets: [pubmed, blogcatalog], systems: deepwalk, rounds: 1}
  - {workloads: embedding, datasets: [noisy, noisy-and-dense], systems: [force, deepwalk], rounds: 1}
  - workloads: spmm
    datasets: &real [cnr-2000, ego-Twitter, USA-road-d.NY, FLA]
    systems: [force, mkl]
    repeats: 3
    set: {optimize: [false, true]}
  - {workloads: spmm, datasets: *real, systems: graphblas}
targets:
  - title: Time to the best rival's micro-F1
    measure: time-to-accuracy
    workloads: embedding
    datasets: *labelled
    of: {system: force}
    over: {system: [cleora, deepwalk, prone]}
    must: 1.5
    goal: 10
  - title: Micro-F1 over DeepWalk's
    measure: ratio
    workloads: embedding
    datasets: [cora, citeseer, pubmed, blogcatalog, noisy, noisy-and-dense]
    quantity: micro_f1
    of: {system: force}
    over: {system: deepwalk}
    # At a micro-F1 of 1 this is 0.02 less, and below that it is stricter.
    must: 0.98
    goal: 1
  - title: Micro-F1 with a quarter of the labels
    measure: value
    workloads: embedding
    datasets: blogcatalog
    quantity: micro_f1
    of: {system: force}
    must: 0.36
    goal: 0.4
  - &spmm {measure: against-libraries, workloads: spmm, datasets: *real, mean: true, must: 2, goal: 4}
  - {<<: *spmm, quantity: first, must: 1, goal: 2}
