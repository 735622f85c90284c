"""Training of the detector and the inspector. The only code that needs PyTorch."""
