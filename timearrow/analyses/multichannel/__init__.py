"""The arrow of time between simultaneous series: entropy production, and which leads which."""
