"""`halfseen demo`: the real daemon, a private Redis and a generated clip."""
