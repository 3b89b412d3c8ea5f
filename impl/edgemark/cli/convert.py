"""`edgemark convert`."""

from pathlib import Path

from edgemark.cli.run import check_output
from edgemark.common.parameters import Parameter
from edgemark.common.progress import progress, say
from edgemark.data.dataset import Dataset
from edgemark.data.download import Network
from edgemark.graph.formats.writers import write_graph
from edgemark.graph.views import WEIGHT_CHOICES


def convert(dataset: Dataset, output: Path, weights: str | None) -> None:
    check_output(output, dataset)
    chosen = weights and Parameter(str, None, "", choices=WEIGHT_CHOICES).parse("--weights", weights)
    entries = dataset.store(Network.configured()).entries()
    with progress(f"Writing {output}"):
        notes = write_graph(entries, output, chosen)
    for note in notes:
        say(note)
