"""`hotjit run` puts this folder on PYTHONPATH, so it must hold nothing but sitecustomize.py."""
