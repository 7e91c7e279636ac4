mien_layer(classify LINK mien_embed)
