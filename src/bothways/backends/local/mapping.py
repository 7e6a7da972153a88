"""Map a file into memory, read-only, for as long as any array uses it."""

import ctypes
import mmap
import os
import sys
import weakref
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

if sys.platform == "win32":

    def mapped(file: BinaryIO) -> NDArray[np.uint8]:
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)

else:
    # Before Python 3.13, `mmap.mmap` keeps a descriptor open for each map. With an index for each tenant,
    # that exhausts a process's usual 1,024 (256 on macOS).
    _libc = ctypes.CDLL(None, use_errno=True)
    _libc.mmap.restype = ctypes.c_ssize_t
    _libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long]
    _libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]

    class _Map:
        def __init__(self, address: int, size: int) -> None:
            self.__array_interface__: Any = {"version": 3, "typestr": "|u1", "shape": (size,), "data": (address, True)}
            weakref.finalize(self, _libc.munmap, address, size).atexit = False  # a daemon thread may be searching

    def mapped(file: BinaryIO) -> NDArray[np.uint8]:
        size = os.fstat(file.fileno()).st_size
        address = _libc.mmap(None, size, mmap.PROT_READ, mmap.MAP_SHARED, file.fileno(), 0)
        if address == -1:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), file.name)
        return np.asarray(_Map(address, size))
