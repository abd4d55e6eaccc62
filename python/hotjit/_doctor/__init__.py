"""`hotjit doctor`: lists what this machine has, tries it, and says how to mend what is wrong."""
