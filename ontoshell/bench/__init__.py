"""Timing queries whose answers agree."""
