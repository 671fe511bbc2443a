"""The typed models of every kind in the API. The CRDs are generated from them."""
