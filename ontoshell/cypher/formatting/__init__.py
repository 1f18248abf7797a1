"""The parts of `formatter`: a statement's words, the space between them, and their lines."""
