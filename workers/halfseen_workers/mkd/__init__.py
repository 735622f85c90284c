"""MKD-SRC: Liao, Jain and Li, "Partial face recognition: alignment-free approach" (2013), sections 2 and 3."""
