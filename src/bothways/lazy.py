"""An attribute that is computed on first use."""

from typing import TYPE_CHECKING

__all__ = ["lazy"]

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:  # noqa: N801
        """`functools.cached_property` without Python 3.11's class-wide lock, which a fork may copy held."""

        def __init__(self, compute):
            self._compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            # Racing threads must agree on one value: kernels hold the addresses of its arrays.
            return vars(instance).setdefault(self._compute.__name__, self._compute(instance))
