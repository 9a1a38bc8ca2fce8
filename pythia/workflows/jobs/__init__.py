"""Long work runs as jobs in one detached worker, so closing a tab or a terminal changes nothing."""
