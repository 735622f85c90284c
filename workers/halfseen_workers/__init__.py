"""The computation behind halfseen: plain objects with no sockets and no clocks."""

import os

# Libraries read these once, as they load. Parallelism comes from processes, so each gets one thread.
os.environ.update(
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
    OPENCV_FOR_THREADS_NUM="1",
    ORT_DISABLE_TELEMETRY="1",
)
