"""Our matcher of the greatest weight."""

from typing import ClassVar

from edgemark.common.parameters import Parameter
from edgemark.systems.base import Answer
from edgemark.systems.ours.suitor import Suitor


class TwoThirds(Suitor):
    name = "twothirds"
    summary = "Suitor's matching, improved by short augmentations"
    options: ClassVar = {
        "matching": {
            "sweeps": Parameter(int, None, "over the vertices, if not until nothing gains", least=1, below=2**31)
        }
    }
    on_cuda = ()
    precedence = 3

    def matching(self) -> Answer:
        from edgemark.engines.matching.augmentation import augment

        mates = self.solve()
        self.reported["sweeps"] = augment(self.block, mates, self.settings.get("sweeps"))
        return lambda: mates
