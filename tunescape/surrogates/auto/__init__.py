"""`model=auto`: a Gaussian process and small neural networks, averaged."""
