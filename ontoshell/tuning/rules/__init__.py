"""The warnings and hints, their codes, and how they are waived."""
