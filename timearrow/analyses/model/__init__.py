"""Learns the direction of time from windows known to run forward, and scores others with it."""
