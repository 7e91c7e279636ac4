mien_layer(describe LINK mien_compute)
