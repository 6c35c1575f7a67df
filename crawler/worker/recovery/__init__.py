"""Makes Redis and the job's folder agree, whichever of them has lost something."""
