"""A file that a suite names and may do without."""

from dataclasses import dataclass
from typing import Any

from edgemark.common.errors import InputError
from edgemark.data.dataset import Dataset
from edgemark.data.download import Network
from edgemark.graph.size import Size


@dataclass(frozen=True)
class Absent(Dataset):
    public = True
    credit = "A local file"

    def identity(self) -> tuple[Any, ...]:
        return self.name, "absent"

    def estimate(self) -> Size:
        return Size()

    def download(self, network: Network) -> None:
        raise InputError("its file is not here")
