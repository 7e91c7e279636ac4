mien_layer(reference LINK mien_compute)
