"""One module for each family of protocols. The registry finds them."""
