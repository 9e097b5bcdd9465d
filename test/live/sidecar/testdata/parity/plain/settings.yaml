# Not a manifest.
retries: 3
