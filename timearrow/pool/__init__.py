"""From windows to one answer for each series and each input. It knows no files and no Dask.

Workers reduce windows to sums that can be added (sums.py), and turn the sums of a whole series or
input into its result (verdicts.py). Only what spans several tasks is left to the driver (pool.py).
"""
