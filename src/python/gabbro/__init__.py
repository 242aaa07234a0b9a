"""Dense linear algebra on the GPU for NumPy, CuPy and PyTorch arrays, with SciPy's interface.

Every function takes matrices or stacks of them in any memory order, leaves its inputs unchanged, releases the
GIL, and gives results of its inputs' array type.
"""

from numpy.linalg import LinAlgError

from . import _core
from ._orthogonal import lstsq, qr
from ._spectra import eigh, svd
from ._square import LinAlgWarning, cho_factor, cho_solve, inv, lu_factor, lu_solve, solve

__version__: str = _core.version
__all__ = [
    "LinAlgError",
    "LinAlgWarning",
    "backend",
    "cho_factor",
    "cho_solve",
    "eigh",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "qr",
    "release_memory",
    "solve",
    "svd",
]


def backend() -> str:
    """Where the work runs: "cuda", or "host" if there is no GPU."""
    return _core.backend()


def release_memory() -> None:
    """Frees the workspace that is kept between calls: at most a sixteenth of each GPU's memory."""
    _core.release_memory()
