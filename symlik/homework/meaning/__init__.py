"""What the quantities in a claim stand for: in truth, and by the student's own earlier lines."""
