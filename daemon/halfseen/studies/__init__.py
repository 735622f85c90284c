"""Commands that study photos and clips in one process: identify, verify, calibrate, evaluate."""
