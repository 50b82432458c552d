"""What a row says about its price."""
