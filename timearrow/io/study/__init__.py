"""What is known of an input from outside it: its subject, events, channels and rate."""
