title: The GAP benchmark's six kernels
description: >-
  GAP's sources, trials and tolerance (Beamer, Asanović and Patterson, 2015). Where this departs from it: Kron and Urand
  have the chosen size and not scale 27, and generated graphs stand in for Twitter, Web and Road. Sources are drawn from
  the largest strong component, and betweenness takes the same four in every trial. Weights run from 1 to 1,000, not 255.
  A search answers with depths and not parents, triangles are counted for each vertex, and PageRank spreads the rank of
  sinks. GAP's own program lets that leak, so it joins only a PageRank of 20 iterations. Its delta is sought for each graph.
scale: 12
rounds: 1
datasets:
  kron: rmat:scale=12,edge_factor=16
  urand: uniform:vertices=4096,degree=32
  social: rmat:scale=12,edge_factor=24,directed=true
  web: communities:vertices=4096,degree=32,communities=64,mixing=0.05
  road: grid:side=64
experiments:
  - &kernel
    workloads: [bfs, sssp]
    datasets: [kron, urand, social, web, road]
    systems: [pregel, gap]
    repeats: 1
    set: {sources: 64}
  - {<<: *kernel, workloads: pagerank, systems: pregel, repeats: 16, set: {tolerance: 0.0001}}
  - {<<: *kernel, workloads: [pagerank, wcc], repeats: 16, set: {iterations: 20}}
  - {<<: *kernel, workloads: betweenness, systems: [structure, gap], repeats: 16, set: {sources: 4}}
  - {<<: *kernel, workloads: triangles, systems: [structure, gap], repeats: 3, set: {}}
