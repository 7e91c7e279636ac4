mien_layer(models LINK mien_base)
