title: LDBC Graphalytics' six kernels
description: >-
  Five launches of each kernel, with the 15 minutes of Graphalytics' class S. A dataset in its format runs with the source
  and the iterations of its properties file, and each answer is also held against the reference output beside it. Where
  this departs from it: unless a dataset is given, the graphs are generated, with planted communities in place of
  Datagen's, and then get ten iterations and one drawn source. Graphs without weights get random ones for SSSP. Its
  processing time is `run` here, and loading and makespan are not reported.
scale: 12
rounds: 5
repeats: 1
timeout: 900
datasets:
  graph500: rmat:scale=12,isolated=false
  social: communities:vertices=4096,degree=32
experiments:
  - workloads: [bfs, pagerank, wcc, cdlp, lcc, sssp]
    datasets: [graph500, social]
    systems: [pregel, graphblas]
    published: true
    set: {iterations: 10}
