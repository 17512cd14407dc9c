"""Compiled loops, in a folder for each subject. They know only arrays.

A batch of windows is one array of `values`, end to end, and the `offsets` at which each begins.
Every window is worked on alone, so its result cannot depend on its neighbours.
"""
