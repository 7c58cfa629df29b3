"""Cleaning: rules, leakage, duplicates, scorers and their calibration."""
