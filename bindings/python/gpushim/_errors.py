"""The exceptions that the library's failures become."""

import numpy as np

from . import _core


class Error(RuntimeError):
    """A failure. `status` is its name in gpushim.h, such as "out_of_memory", and `driver_code` the driver's."""

    __module__ = "gpushim"

    def __init__(self, message: str, status: str = "invalid_argument", driver_code: int = 0) -> None:
        super().__init__(message)
        self.status, self.driver_code = status, driver_code


class SingularError(Error, np.linalg.LinAlgError):
    """The Error whose status is "singular". Code that was written for NumPy catches it too."""

    __module__ = "gpushim"


def _error_for(message: str, status: str, driver_code: int) -> Error:
    return (SingularError if status == "singular" else Error)(message, status, driver_code)


_core.bind("error", _error_for)
