"""Gives the arrays of calls to a job."""

import contextlib
import struct
from pathlib import Path

from warpsweep._arrays import Array
from warpsweep._driver import Card
from warpsweep._errors import Error

# Smaller arrays are quick to write, and a database keeps them for later jobs.
_MOST_WRITTEN_BYTES = 1 << 24
# os/loan.h reads this layout: a mark, the array's size, its offset and its allocation's handle.
_LOAN, _MARK = struct.Struct("=16sQQ64s"), b"warpsweep loan 1"


class DataFiles:
    """Writes a job's data files. If the job runs on `card`, that card's large arrays are only lent,
    and this object keeps them alive."""

    def __init__(self, folder: Path, card: Card | None) -> None:
        self.folder, self._card = folder, card
        self._lent: list[Array] = []

    def write(self, name: str, array: Array) -> None:
        if self._card and array.device == self._card.index and array.size > _MOST_WRITTEN_BYTES:
            # The driver shares no memory of pools or expandable segments in this way.
            with contextlib.suppress(Error):
                handle, offset = self._card.share(array.address)
                (self.folder / name).write_bytes(_LOAN.pack(_MARK, array.size, offset, handle))
                self._lent.append(array)
                return
        array.write(self.folder / name)
