"""The compiled half of the engine. It checks no input: the modules one level up do that.

State lives in NumPy records, which numba passes as bare pointers, without reference counting.
"""
