"""loopdeck"""
