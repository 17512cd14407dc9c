"""The features of the irreversibility test, and its sign flips."""
