"""Taxograft: screen candidate concepts, rank where they belong, and commit them."""
