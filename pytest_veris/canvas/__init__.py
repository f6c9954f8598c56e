"""Canvas: downloading submissions and uploading grades. Only `client` and its users need the `canvas` extra."""
