"""Every option, declared once. Flags, job keys and the reference page follow from these."""
