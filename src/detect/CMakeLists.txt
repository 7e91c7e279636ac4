mien_layer(detect LINK mien_compute)
