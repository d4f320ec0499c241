"""Filling missing cells."""
