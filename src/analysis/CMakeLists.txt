mien_layer(analysis LINK mien_detect mien_search)
