"""What a suite would take at a site, and what of it cannot fit. Nothing is downloaded or run."""

import shutil
from dataclasses import dataclass
from functools import cached_property

from edgemark.data.dataset import data_folder
from edgemark.graph.size import Size, amount
from edgemark.harness.suites.spec import RunSpec
from edgemark.harness.suites.suite import Suite


@dataclass(frozen=True)
class Plan:
    suite: Suite

    @cached_property
    def sizes(self) -> dict[str, Size]:
        return {name: dataset.expected() for name, dataset in self.suite.datasets.items()}

    @cached_property
    def disk(self) -> dict[str, int]:
        """By dataset, the bytes that are still to be written."""
        unstored = {name: self.sizes[name] for name, dataset in self.suite.datasets.items() if not dataset.stored()}
        return {name: (size.download_bytes or 0) + (size.store_bytes or 0) for name, size in unstored.items()}

    @cached_property
    def free_disk(self) -> int:
        folder = data_folder().resolve()
        return shutil.disk_usage(next(place for place in (folder, *folder.parents) if place.exists())).free

    @cached_property
    def left_out(self) -> dict[str, tuple[str, str]]:
        """By the spec's identity, the status and reason of each that needs neither data nor a job to be settled."""
        asked = ((spec, spec.skip_reason(self.sizes[spec.dataset.name], on_node=False)) for spec in self.suite.specs)
        reasons = {spec.identity: reason for spec, reason in asked if reason}
        wanted = {spec.dataset.name for spec in self.suite.specs if spec.identity not in reasons}
        room, too_large = self.free_disk, {}
        for name in sorted(wanted & self.disk.keys(), key=lambda name: (self.disk[name], name)):
            if self.disk[name] > room:
                needed = amount(self.disk[name])
                too_large[name] = f"{name} needs about {needed} of disk, and {amount(room)} would be free"
            else:
                room -= self.disk[name]
        specs = (spec for spec in self.suite.specs if spec.dataset.name in too_large)
        return {spec.identity: ("skipped", too_large[spec.dataset.name]) for spec in specs} | reasons

    @cached_property
    def specs(self) -> list[RunSpec]:
        """Those that will be tried."""
        return [spec for spec in self.suite.specs if spec.identity not in self.left_out]
