"""From a frame to aligned, judged faces."""
