"""From a decision to its subscribers: the event, the outbox on disk, and Redis."""
