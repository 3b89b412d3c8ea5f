# edgemark run bfs rmat:scale=16 --system bfs.yaml --ranks 2
name: mpi-bfs
summary: A level-by-level search in C and MPI
build: [mpicc, -O2, bfs.c, -o, bfs]
reads: edge-list
mpi: true
version: [./bfs, --version]
seconds: 'seconds: (\S+)'
workloads:
  bfs: [./bfs, "{graph}", "{vertices}", "{source}", "{answer}"]
