find_package(TBB REQUIRED GLOBAL)
mien_layer(search LINK mien_embed TBB::tbb)
