"""Runs us and the peers against one emulator. `cargo xtask bench` builds and starts it."""
