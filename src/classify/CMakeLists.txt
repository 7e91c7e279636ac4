mien_layer(classify LINK mien_describe)
