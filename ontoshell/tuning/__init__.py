"""Estimates, findings, plan trees and comparisons."""
