"""Fourier transforms of arrays that are distributed over MPI ranks, on CPUs or GPUs.

This package calls libsplitbox. Importing it neither loads that library nor starts MPI.
"""

from splitbox._errors import ArgumentError, Error, NoMemoryError, UnavailableError
from splitbox._fft import FFT
from splitbox._layout import Region

__all__ = ["FFT", "ArgumentError", "Error", "NoMemoryError", "Region", "UnavailableError"]
