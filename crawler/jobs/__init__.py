"""Finding, making, joining and seeding a job."""
