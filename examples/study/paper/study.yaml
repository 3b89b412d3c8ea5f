# `make` runs this study, and compiles paper.tex with its tables, figures and numbers.
title: A threaded breadth-first search
plugins: [omp-bfs.yaml]
ours: [omp-bfs]
rounds: 3
repeats: 2
datasets:
  skewed: rmat:scale=15
  flat: grid:side=400
# What tables and figures call them, and in which order.
labels:
  systems: {omp-bfs: OmpBFS, scipy: SciPy}
  datasets: {skewed: R-MAT, flat: Grid}
experiments:
  # The comparison, and the scaling over threads.
  - &search
    workloads: bfs
    datasets: [skewed, flat]
    systems: [omp-bfs, scipy]
    threads: doubling
    set: {sources: 2}
  # A sweep over a number, and a variant without one idea.
  - {<<: *search, systems: omp-bfs, threads: all, set: {sources: 2, chunk: [4, 1024]}}
  - {<<: *search, systems: omp-bfs, threads: all, set: {sources: 2, test_first: false}}
