"""How well the matchers do on people whose identity is known."""
