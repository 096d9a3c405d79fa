"""The numba kernels: gates to factors, factors to a flat program, and that program to numbers."""
