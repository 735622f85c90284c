"""From the matchers' answers to one calibrated decision for each visit."""
