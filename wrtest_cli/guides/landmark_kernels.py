"""The guide's sum over landmarks, compiled, for large inputs."""

from wrtest_cli.arrays import Floats
from wrtest_cli.guides.similarity import similarities
from wrtest_cli.jit import subkernel, vector_kernel

_similarities = subkernel(similarities)


@vector_kernel
def add_similarities(dots: Floats, row_halves: Floats, landmark_halves: Floats, weights: Floats, out: Floats) -> None:
    for i in range(len(dots)):
        total, row, half = 0.0, dots[i], row_halves[i]
        for j in range(len(row)):
            a, b, c, d, e = _similarities(row[j], half + landmark_halves[j])
            total += weights[0, j] * a + weights[1, j] * b + weights[2, j] * c + weights[3, j] * d + weights[4, j] * e
        out[i] += total
