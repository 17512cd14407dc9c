"""The types of channels, as files declare them or as their labels suggest."""
