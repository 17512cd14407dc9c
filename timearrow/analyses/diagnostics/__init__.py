"""What a reviewer would ask about a window before trusting its scores."""
