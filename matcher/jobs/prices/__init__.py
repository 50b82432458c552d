"""What the stored feeds say about prices, today and over time."""
