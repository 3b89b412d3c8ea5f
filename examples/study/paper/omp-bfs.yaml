summary: A level-by-level search in C and OpenMP
# It runs here, off the clock, and again when a source file changes.
build: [cc, -O3, -fopenmp, bfs.c, -o, bfs]
environment: {OMP_NUM_THREADS: "{threads}", OMP_PROC_BIND: spread}
reads: edge-list
options: {chunk: 64, test_first: true}
# What it prints: the time that counts, and figures of its own for the report.
seconds: 'search: (\S+) s'
phases: {read: 'read: (\S+) s', search: 'search: (\S+) s'}
counters: {arcs_read: 'arcs read: (\d+)'}
workloads:
  bfs: [./bfs, "{graph}", "{vertices}", "{source}", "{answer}", "{chunk}", "{test_first}"]
