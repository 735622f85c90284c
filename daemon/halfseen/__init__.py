"""halfseen: processes and I/O. The computation is in `halfseen_workers`."""

import halfseen_workers  # noqa: F401  (sets thread limits and switches off telemetry before any library loads)
