"""The exceptions, and the form in which one travels to the other ranks."""

from __future__ import annotations


class Error(RuntimeError):
    """A collective call has failed, on every rank. The plan can still be used."""


class ArgumentError(Error, ValueError, TypeError):
    """An argument is wrong on some rank, or the ranks disagree."""


class NoMemoryError(Error, MemoryError):
    """Some rank has too little memory."""


class UnavailableError(Error):
    """Some rank lacks the library, the GPU or the transport, or cannot do this size."""


def portable(error: Exception, rank: int, ranks: int) -> Error:
    """One of our exceptions in place of any other, which might not survive pickling."""
    where = f"rank {rank}: " if ranks > 1 else ""
    if isinstance(error, Error):
        return type(error)(f"{where}{error}")
    kind = Error
    if isinstance(error, MemoryError):
        kind = NoMemoryError
    elif isinstance(error, (TypeError, ValueError, BufferError)):
        kind = ArgumentError
    elif isinstance(error, ImportError):
        kind = UnavailableError
    return kind(f"{where}{type(error).__name__}: {error}")
