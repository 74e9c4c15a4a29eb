"""Binary trees of sequences: building, rooting, reading and writing them."""
