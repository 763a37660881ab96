"""Jobs, the schedule and sensors."""
