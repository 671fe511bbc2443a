"""Commands for daily work on a cluster. They use the rights of whoever runs them."""
