mien_layer(compute LINK mien_graph)
