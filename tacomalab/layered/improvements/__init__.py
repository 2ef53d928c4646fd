"""What our defaults add to the layered papers."""
