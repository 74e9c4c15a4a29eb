"""What the GPU kernels of all families share: compiling, memory, launches and trials."""
