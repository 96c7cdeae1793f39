"""Generates Java programs whose output is determined, and shrinks those on which Sunda goes wrong."""
