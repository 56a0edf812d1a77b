"""`radsift serve`: a worklist in the browser and an API, from one process."""
