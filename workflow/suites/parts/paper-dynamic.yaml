title: The dynamic graph at the published sizes
description: >-
  The graphs of the talk on ArrayFire Graph. It ran on a GPU, so each experiment is here for both devices; without a
  GPU those runs are unavailable.
repeats: 3
timeout: 86400
claims: published
experiments:
  - workloads: stream
    datasets: &updated [ldoor, soc-LiveJournal1, cage15, kron_g500-logn21, uk-2002]
    systems: [dynamic, scipy, csr-sort]
    device: [cpu, cuda]
    set: {pattern: [insert, delete], batch: [1000, 100000, 1000000], batches: 5, queries: 0}
  - workloads: bfs
    datasets: *updated
    systems: [dynamic, static-csr]
    device: [cpu, cuda]
    set: {sources: 4}
  - workloads: sssp
    datasets: [eu-2005, coPapersDBLP, in-2004, ldoor, road_central, road_usa]
    systems: [dynamic, static-csr, scipy, cugraph]
    device: [cpu, cuda]
    set: {sources: 4, weights: random}
  - workloads: [stream, bfs]
    datasets: road_central
    systems: dynamic
    device: [cpu, cuda]
    set: {batch: 1000000, queries: 0}
  - workloads: [stream, bfs]
    datasets: road_central
    systems: dynamic
    device: [cpu, cuda]
    set: {batch: 1000000, queries: 0, resident: [16000000, 4000000, 1000000]}
