"""The Fit to hardware page."""
