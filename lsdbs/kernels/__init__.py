"""The native and CUDA kernels, in a folder for each family. simd/ and gpu/ hold what all share.

A family's package has functions that take a device and choose its back end, in cpu/ or gpu/. The
headers beside those two are the code that both share. trials.py has the known-answer trials.

To add a family, name it in module.cpp and in selftest.py, and describe its binding in _native.pyi.
"""
