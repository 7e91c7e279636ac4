mien_layer(embed LINK mien_compute)
