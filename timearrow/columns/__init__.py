"""Every column, declared once. The Arrow schemas and the reference page follow from these."""
