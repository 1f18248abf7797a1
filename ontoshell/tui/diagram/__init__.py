"""A graph drawn with box characters: its layout, its lines and the view of it."""
