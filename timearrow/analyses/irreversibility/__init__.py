"""Does a series look different played backward? A test that assumes no model."""
