"""The pinned test tools and how each is installed."""
