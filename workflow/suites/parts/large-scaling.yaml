title: Each graph engine on 16 cores against one, at scale 22
fresh: true
rounds: 3
repeats: 1
timeout: 1800
experiments:
  - &large {workloads: pagerank, datasets: &data "rmat:scale=22", systems: pregel, threads: [1, all]}
  - {<<: *large, workloads: matching, systems: suitor}
  - {<<: *large, workloads: kcore, systems: structure}
  - {<<: *large, workloads: stream, systems: dynamic, set: {batch: 1000000, batches: 10, queries: 0}}
  - {<<: *large, workloads: embedding, systems: force, set: {dim: 64, holdout: 0}}
  - {<<: *large, workloads: kge, datasets: &triples "kg:entities=640000,triples=3000000", systems: outofcore,
    set: {epochs: 1, negatives: 100}}
targets:
  - &gain
    title: 16 threads against one
    measure: ratio
    workloads: [pagerank, matching, kcore, stream, embedding]
    datasets: *data
    of: {threads: 1}
    over: {threads: 16}
    must: 8
    goal: 13
  - {<<: *gain, workloads: kge, datasets: *triples}
