mien_layer(track LINK mien_describe)
