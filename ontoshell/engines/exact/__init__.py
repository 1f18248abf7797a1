"""Exact mode: our compiler and writer over the reading and writing stores of an extension."""

# Kinds of error
FUNCTIONS_MISSING = "ExactFunctionsMissing"
DATA_MODEL = "BeyondDataModel"  # the store can't hold what a write would leave
