"""The general model's network, and the sums of the features that it reads."""
