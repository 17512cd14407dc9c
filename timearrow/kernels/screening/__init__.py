"""What every window goes through first: its status, its canonical form and its trend."""
