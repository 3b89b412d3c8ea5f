"""What a system is: one way to solve workloads. Our engines and the baselines enter alike."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from edgemark.common.digests import digest
from edgemark.common.errors import look_up
from edgemark.common.parameters import Parameter, Settings
from edgemark.common.syntax import syntax_digest
from edgemark.common.wheels import lack_of_wheel
from edgemark.graph.csr import Graph
from edgemark.parallel.mpi.comm import Comm

# Called on the clock, to turn a system's own result into a value for each of this rank's vertices. The ranks' arrays,
# end to end, are the answer.
Answer = Callable[[], np.ndarray]

# By the folder that holds our adapters of it. A reference is our stand-in for another's method, or an ablation.
KINDS = {"ours": "engine", "libraries": "library", "reference": "reference", "external": "external"}
PRECISION = Parameter(int, 64, "bits in PageRank's floats; 32 is faster where it is valid", choices=(32, 64))


class Declined(Exception):
    """Raised by a system that does not solve this case of a workload. The run is skipped, with the reason."""


@dataclass(frozen=True)
class Evidence:
    """An `Answer` that only reads back work that has ended. It is off the clock, unless a plug-in gives it."""

    read: Answer

    def __call__(self) -> np.ndarray:
        return self.read()


class NoAnswer(Exception):
    """Raised by `Evidence` that has nothing to give. The run is unvalidated, with the reason."""


class Vouched(Exception):
    """Raised by `Evidence` that has only the word of the system's own verifier, and says what that checked."""


class System:
    """A subclass has `prepare`, and a method for each workload that takes the query and returns an `Answer`.

    Import the library inside those methods: the class is also loaded where the library is absent.
    """

    name: ClassVar[str]
    summary: ClassVar[str] = ""
    # One of `KINDS`. Unless a class gives its own, that of its folder here; a plug-in is a library.
    kind: ClassVar[str]
    workloads: ClassVar[tuple[str, ...]]
    # Workloads that one might expect it to solve, and why it is left out of them.
    declines: ClassVar[dict[str, str]] = {}
    # The distributions that it needs. Their versions are recorded, and a new one reruns its runs.
    packages: ClassVar[tuple[str, ...]] = ()
    # What installs them, if plain pip does not.
    installer: ClassVar[str] = ""
    # By workload, the settings that tune it. They never change the problem.
    options: ClassVar[dict[str, dict[str, Parameter]]] = {}
    # The workloads in which it uses more than one thread.
    threaded: ClassVar[tuple[str, ...]] = ()
    # Whether its authors advise pinning its OpenMP threads. Any other threads that it starts would inherit one core.
    pins_openmp: ClassVar[bool] = False
    # The workloads that it solves on a GPU, and whether it has a CPU back end at all.
    on_cuda: ClassVar[tuple[str, ...]] = ()
    on_cpu: ClassVar[bool] = True
    # The workloads in which it takes 64-bit vertex ids.
    wide: ClassVar[tuple[str, ...]] = ()
    distributed: ClassVar[bool] = False
    # A distributed system that needs a launcher of its own gets one process, and starts `self.ranks` itself.
    starts_ranks: ClassVar[bool] = False
    # Whether a run on a tiny graph comes first, to import and compile.
    rehearses: ClassVar[bool] = True
    # Whether the report takes its side, where the suite names no side.
    ours: ClassVar[bool] = False
    # Among ours for a workload the lowest is the default, so it goes to the fastest.
    precedence: ClassVar[int] = 0
    # A separate install, which runs only where it is named.
    optional: ClassVar[bool] = False
    # Set by a run whose start-up cannot be moved to `prepare`: the seconds that count. The report labels them.
    own_seconds: float | None = None
    # Whether they count in `first` too, since all else in a run only starts a process and loads the graph again.
    starts_afresh: ClassVar[bool] = False
    # Set by one whose work is in processes that have ended: the bytes of the largest. Nothing of them is idle.
    own_peak: int | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        folder = cls.__module__.rpartition(".")[0].partition(f"{__package__}.")[2]
        cls.kind = vars(cls).get("kind", KINDS.get(folder, "library"))
        look_up("kind", cls.kind, dict.fromkeys(KINDS.values()))

    def __init__(self, workload: str, settings: Settings, comm: Comm, threads: int) -> None:
        self.workload, self.settings, self.comm, self.threads = workload, settings, comm, threads
        # The harness sets these before `prepare`. The problem's parameters may decide a layout.
        self.ranks, self.params, self.device = comm.size, Settings(), "cpu"
        # For one that starts programs: the `launcher` of its ranks, its `exported` graph, and its `answer`'s form.
        self.job: dict[str, Any] = {}
        # What only the system knows about its last run. The greatest of any rank joins the record's metrics.
        self.reported: dict[str, float] = {}

    @property
    def placement(self) -> dict[str, Any]:
        """Where it runs, as the keywords that every engine of ours takes."""
        return {"comm": self.comm, "threads": self.threads, "device": self.device}

    def prepare(self, graph: Graph) -> None:
        """Build the system's own structure. Only the layout may change: nothing of the answer is computed."""
        raise NotImplementedError

    def run(self, query: dict[str, Any]) -> Answer:
        """Solve the problem from a clean state."""
        answer: Answer = getattr(self, self.workload)(**query)
        return answer

    @classmethod
    def export(cls, workload: str, graph: Graph) -> Path | None:
        """The graph as a file, for a system that reads one. It is made before the run, and is in no time."""
        return None

    @classmethod
    def joins_unnamed(cls) -> bool:
        """Whether it takes part in an experiment that names no systems."""
        return not cls.optional

    @classmethod
    def runs_on(cls, device: str, workload: str) -> bool:
        return workload in cls.on_cuda if device == "cuda" else cls.on_cpu and workload in cls.workloads

    @classmethod
    def versions(cls) -> dict[str, str | None]:
        return {package: installed_version(package) for package in cls.packages}

    @classmethod
    def making(cls) -> dict[str, Any]:
        """For the record, how an outside program was built."""
        return {}

    @classmethod
    def missing(cls) -> str:
        """Why it cannot run here, or nothing."""
        absent = [package for package, version in cls.versions().items() if version is None]
        if reason := next(filter(None, map(lack_of_wheel, absent)), ""):
            return reason
        return f"not installed; run: {cls.installer or 'pip install ' + ' '.join(absent)}" if absent else ""

    @classmethod
    @cache
    def code_digest(cls) -> str:
        file = Path(inspect.getfile(cls)).resolve()
        driver = file.with_suffix(".cpp")
        return digest(syntax_digest(file), driver.read_text()) if driver.exists() else syntax_digest(file)


@cache
def installed_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
