"""Runs the extension in the official DuckDB builds, against the emulator."""
