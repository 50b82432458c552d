"""Text to comparable values: barcodes, quantities, model codes and variants."""
