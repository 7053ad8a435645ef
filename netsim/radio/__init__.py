"""To and from real radios, as SigMF recordings."""
