"""What tunes the engine."""

from edgemark.common.parameters import Parameter, Settings

DIM = Parameter(int, 128, "numbers for each vertex", least=1)
# Vertices in a step whose rows stay in a core's cache.
CPU_BATCH = 256
OPTIONS = {
    "form": Parameter(str, "spectral", "start by propagation, or as the `paper` does", choices=("spectral", "paper")),
    "similarity": Parameter(str, "sigmoid", "of the dot product, or `t` of the distance", choices=("sigmoid", "t")),
    "walk": Parameter(int, 0, "hops of the walk that gives a vertex its pairs; 0 for its arcs", least=0, below=1025),
    "negatives": Parameter(int, 5, "vertices that repel a minibatch", least=1, below=1025),
    "epochs": Parameter(int, None, "moves of every vertex by forces; 0, or 40 for another model", least=0, below=10**6),
    "batch": Parameter(int, None, "vertices in a rank's step; 256, more on a GPU, or 0 for all", least=0, below=2**31),
    "rate": Parameter(float, 0.1, "the first step size, which falls to 0", least=0),
    "strategy": Parameter(str, "adaptive", "how rows reach other ranks", choices=("pull", "push", "adaptive")),
    "budget": Parameter(float, 1.0, "rows that `adaptive` may cache, for each of a rank's own", least=0),
    "overlap": Parameter(bool, False, "compute while messages travel"),
    "fused": Parameter(bool, True, "SDDMM and SpMM in one pass"),
}
_MODEL = ("form", "similarity", "walk", "negatives", "rate")


def epochs_of(options: Settings) -> int:
    """Forces add no accuracy to the spectral start, so they act only where a model of them is asked for."""
    return int(options.get("epochs", 40 if any(options[name] != OPTIONS[name].default for name in _MODEL) else 0))
