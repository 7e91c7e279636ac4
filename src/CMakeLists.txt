# A layer includes only the layers above it.
add_subdirectory(base)
