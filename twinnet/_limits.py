"""The stated limits, and how a refusal reads."""

from twinnet._errors import LimitError

MAX_MEMORY = 2 * 2**30  # bytes of a plan or a table of worlds, unless max_memory says otherwise
MAX_FILE = 50 * 10**6  # bytes of a model or study file
MAX_DEPTH = 100  # brackets inside brackets
MAX_QUESTIONS = 10  # in one sequence


def in_bytes(size: float) -> str:
    """Return a size in the unit that suits it."""
    for unit in ("bytes", "KiB", "MiB", "GiB"):
        if size < 1000:
            return f"{size:.3g} {unit}"
        size /= 1024
    return f"{size:.3g} TiB"


def too_large(what: str, size: float, limit: float, way_out: str) -> LimitError:
    """Return the refusal of something that needs more memory than the limit."""
    need = f"about {in_bytes(size)} of memory, past" if limit < size < 1e30 else "more memory than"
    return LimitError(f"{what} needs {need} the limit of {in_bytes(limit)}. {way_out}")
