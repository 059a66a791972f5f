"""Text that a cast would accept but not keep. Rust and Java read these patterns alike."""

WHOLE_NUMBER = r"^\s*[+-]?[0-9]+\s*$"
HAS_DIGIT = r"[0-9]"
NOT_ZERO = r"^[^eE]*[1-9]"
# Its groups are the digits before the point, those after it, and the exponent.
NUMBER_PARTS = r"^\s*[+-]?([0-9]*)\.?([0-9]*)(?:[eE]([+-]?[0-9]+))?\s*$"
HAS_ZONE = r":[0-9.]+\s*[A-Za-z+-]"


def finer_than(digits: int) -> str:
    """Seconds with more than `digits` decimal places that matter."""
    return rf"\.[0-9]{{{digits}}}[0-9]*[1-9]"
