"""The learned channel: an ArcFace-style ONNX embedder."""
