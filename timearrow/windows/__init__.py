"""From series to windows: which there are, where they lie and what they hold."""
