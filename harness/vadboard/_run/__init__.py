"""Running models over videos: frames, the cache, and workers."""
