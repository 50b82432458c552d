"""HTTP and the review page. The routes under /v1 are the public part; nothing here is meant to be imported."""
