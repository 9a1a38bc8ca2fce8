"""One Plotly figure a file, each drawn from plain results."""
