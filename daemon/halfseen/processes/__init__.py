"""The supervisor, and the thin shells that put ZeroMQ around each stage."""
