"""Vector codes and the scan kernels."""
