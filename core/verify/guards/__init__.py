"""Signs, seen from files alone, that the gates were made to pass by weakening them."""
