"""What every package may import: errors, limits, array types, and how to declare options."""
