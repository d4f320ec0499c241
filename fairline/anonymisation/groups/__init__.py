"""Hiding each person in a group of others who look the same."""
