"""Locally dominant matching with a GPU for each rank. The rounds are those of the CPU's, and so is the answer."""

import numpy as np

from edgemark.engines.matching.choice import NOBODY, TAKEN
from edgemark.engines.matching.cuda.choice import Arcs, best_champion, dethrone, open_market
from edgemark.engines.matching.cuda.exchanges import Exchange
from edgemark.parallel.cuda.gpu import WARP, Array, device_kernel, each_thread, each_warp, lane, launch, xp


def locally_dominant(exchange: Exchange) -> tuple[Array, int]:
    """Collective. The mate of each of this rank's own vertices, or NOBODY, and the number of rounds."""
    arcs, rows = exchange.arcs, len(exchange.arcs.pieces.firsts) - 1
    offers, champions = open_market(arcs, exchange.columns)
    of_rows, of_columns = xp.full(rows, NOBODY, np.int32), xp.full(exchange.columns, NOBODY, np.int32)
    keys, flags = xp.empty(rows, np.int64), xp.empty(rows, np.uint8)

    def pointing(mutually: bool) -> Array:
        launch(_flag, rows, arcs.first_row, arcs.first_column, of_rows, of_columns, offers, mutually, flags)
        return xp.flatnonzero(flags).astype(np.int32)

    # Queues hold rows, which the ranks that share them number alike.
    queue, rounds = xp.arange(rows, dtype=np.int32), 0
    exchange.start()
    while exchange.comm.allreduce(np.array([len(queue)]))[0]:
        rounds += 1
        launch(_point, len(queue) * WARP, arcs, offers, champions, queue, of_rows, keys)
        exchange.agree(queue, of_rows, keys)
        exchange.tell(queue, of_rows, of_columns)
        offers[exchange.taken(pointing(mutually=True), of_rows) - arcs.first_column] = TAKEN
        queue = exchange.queue(pointing(mutually=False))
    return of_rows[exchange.own], rounds


@device_kernel
def _point(arcs: Arcs, offers: Array, champions: Array, queue: Array, of_rows: Array, keys: Array) -> None:
    """No offer changes during this launch, so all lanes see the same ones and take the same turns."""
    for place in each_warp(len(queue)):
        row = np.int64(queue[place])
        arc = best_champion(arcs, champions, row)
        while arc != NOBODY and offers[arcs.targets[arc]] == TAKEN:
            dethrone(arcs, offers, champions, arc)
            arc = best_champion(arcs, champions, row)
        if lane() == 0:
            of_rows[row] = NOBODY if arc == NOBODY else arcs.first_column + arcs.targets[arc]
            keys[row] = 0 if arc == NOBODY else arcs.keys[arc]


@device_kernel
def _flag(
    first_row: int, first_column: int, of_rows: Array, of_columns: Array, offers: Array, mutually: bool, flags: Array
) -> None:
    """The rows that point into this block: mutually at a free vertex, or else in vain at a taken one."""
    for row in each_thread(len(flags)):
        column, flags[row] = of_rows[row] - first_column, 0
        if 0 <= column < len(offers):
            returned, free = of_columns[column] == first_row + row, offers[column] != TAKEN
            flags[row] = returned == mutually and free == mutually
