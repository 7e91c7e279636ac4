mien_layer(track LINK mien_analysis)
