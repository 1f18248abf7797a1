"""Running scripts without a person."""
