title: 'Speed against the targets: data, two ranks and small searches'
description: Each system at its best settings, in three alternating rounds of one
  sitting. Run it on a quiet machine.
fresh: true
rounds: 3
repeats: 3
timeout: 1200
datasets: {skewed: 'rmat:scale=20', vectors: 'blobs:count=100000,dim=128', text-1.6M: 'geometric:vertices=200000,degree=16',
  text-16M: 'geometric:vertices=2000000,degree=16'}
experiments:
- workloads: pagerank
  datasets: skewed
  systems: pregel
  ranks: [1, 2]
  threads: 1
- workloads: knn
  datasets: vectors
  systems: [rptrees, pynndescent, faiss]
  set:
    spare: 0
    delta: [0.001, 0.05]
    probes: 3
- {workloads: ingest, datasets: text-1.6M, systems: store}
- {workloads: ingest, datasets: text-16M, repeats: 1}
- workloads: [bfs, sssp, wcc]
  datasets: [email-Enron, wing]
  systems: [pregel, scipy, networkit]
  set: {sources: 3}
targets:
- {measure: two-ranks, workloads: pagerank, datasets: skewed, must: 1.5, goal: 1.9}
- {measure: against-libraries, workloads: ingest, datasets: text-16M, rival: networkit,
  must: 1, goal: 4}
- measure: time-growth
  workloads: ingest
  datasets: [text-1.6M, text-16M]
  must: 1.3
  goal: 1
- measure: memory-growth
  workloads: ingest
  datasets: [text-1.6M, text-16M]
  must: 1.3
  goal: 1
- {measure: against-libraries, workloads: knn, datasets: vectors, rival: pynndescent,
  must: 1, goal: 3}
- measure: against-libraries
  workloads: [bfs, sssp, wcc]
  datasets: [email-Enron, wing]
  must: 0.7
  goal: 2
