"""An application's own kernels."""
