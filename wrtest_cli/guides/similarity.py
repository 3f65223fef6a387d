"""The kernels that a guide is built from. One division gives all the bell-shaped ones."""

from wrtest_cli.arrays import Floats

LINEAR, QUADRATIC, WIDE, NARROW, SHARP = range(5)
KINDS = 5


def similarities[Values: (float, Floats)](
    dot: Values, half_sizes: Values
) -> tuple[Values, Values, Values, Values, Values]:
    """From a·b and (|a|² + |b|²) / 2. With t = 1 / (1 + |a − b|² / 2), they are a·b, (a·b)², t², t⁸ and t³²."""
    bell = 1 / (1 + half_sizes - dot)
    wide = bell * bell
    narrow = (wide * wide) * (wide * wide)
    return dot, dot * dot, wide, narrow, (narrow * narrow) * (narrow * narrow)
