"""The built-in model, learnt from public data and simulations by `python -m jobs.general`."""
