"""Copies of inputs that tasks can read by range, and the temporary files behind them."""
