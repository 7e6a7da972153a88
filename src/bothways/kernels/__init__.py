"""What the compiled kernels share. Importing anything here imports numba."""
