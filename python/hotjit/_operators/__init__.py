"""Functions as operators of torch and JAX."""
