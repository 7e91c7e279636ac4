mien_layer(track LINK mien_embed)
