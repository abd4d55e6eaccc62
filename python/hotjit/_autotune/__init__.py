"""`hotjit.autotune`."""
