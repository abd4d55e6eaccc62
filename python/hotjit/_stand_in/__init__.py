"""`hotjit nvcc` and `hotjit c++`, which take those compilers' command lines."""
