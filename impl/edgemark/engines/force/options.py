"""What tunes the engine. The defaults were chosen on the validation vertices of three citation graphs."""

from edgemark.common.parameters import Parameter

DIM = Parameter(int, 128, "numbers for each vertex", least=1)
OPTIONS = {
    "similarity": Parameter(str, "sigmoid", "of the dot product, or `t` of the distance", choices=("sigmoid", "t")),
    "walk": Parameter(int, 10, "hops of the walk that gives a vertex its pairs; 0 for its arcs", least=0, below=1025),
    "negatives": Parameter(int, 5, "vertices that repel a minibatch", least=1, below=1025),
    "epochs": Parameter(int, 40, "moves of every vertex", least=1, below=10**6),
    "batch": Parameter(int, 256, "vertices that a rank moves in a step; 0 for all", least=0, below=2**31),
    "rate": Parameter(float, 0.1, "the first step size, which falls to 0", least=0),
    "strategy": Parameter(str, "adaptive", "how rows reach other ranks", choices=("pull", "push", "adaptive")),
    "budget": Parameter(float, 1.0, "rows that `adaptive` may cache, for each of a rank's own", least=0),
    "overlap": Parameter(bool, False, "compute while messages travel"),
    "fused": Parameter(bool, True, "SDDMM and SpMM in one pass"),
}
