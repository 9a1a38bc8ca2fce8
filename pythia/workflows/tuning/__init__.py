"""What a clinician does to a detector after its study: move its operating point, and edit it."""
