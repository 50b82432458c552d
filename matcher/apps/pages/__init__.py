"""Parts of self-contained HTML pages: no scripts, and nothing loaded from elsewhere."""
