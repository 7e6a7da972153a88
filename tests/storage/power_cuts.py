"""What a folder may hold after a power cut: all that was synced, and any part of the rest."""

import os
from itertools import zip_longest

SECTOR = 512


class Drive:
    def __init__(self, root):
        """Whatever `root` holds now counts as synced."""
        self._root, self._open, self._synced = root, {}, {}
        self._look()
        self._synced = {inode: self._current(inode) for inode in self._open}

    def close(self):
        for descriptor, _ in self._open.values():
            os.close(descriptor)

    def _look(self):
        """Files stay open, so that they can be read once removed, and their inodes are not reused."""
        for path in [self._root, *self._root.rglob("*")]:
            if (inode := path.stat().st_ino) not in self._open:
                self._open[inode] = os.open(path, os.O_RDONLY), path.is_dir()

    def _current(self, inode):
        descriptor, is_folder = self._open[inode]
        if is_folder:
            return {name: os.stat(name, dir_fd=descriptor).st_ino for name in os.listdir(descriptor)}
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0)

    def note_sync(self, descriptor):
        self._look()
        if (inode := os.fstat(descriptor).st_ino) in self._open:
            self._synced[inode] = self._current(inode)

    def cut(self, target, survives):
        """Write the aftermath to `target`. `survives()` decides on each unsynced name, size and sector."""
        self._look()
        self._restore(self._root.stat().st_ino, target, survives)

    def _restore(self, inode, target, survives):
        new = self._current(inode)
        old = self._synced.get(inode, type(new)())
        if isinstance(new, dict):
            target.mkdir()
            for name in sorted(old.keys() | new.keys()):
                if child := (new if survives() else old).get(name):
                    self._restore(child, target / name, survives)
        else:
            sectors = zip_longest(*([d[at : at + SECTOR] for at in range(0, len(d), SECTOR)] for d in (old, new)))
            mixed = [(after if survives() else before) or b"" for before, after in sectors]
            whole = b"".join(sector.ljust(SECTOR, b"\0") for sector in mixed)
            target.write_bytes(whole[: len(new if survives() else old)])
