"""Trains the general model, and measures it on producers that it was not trained on."""
