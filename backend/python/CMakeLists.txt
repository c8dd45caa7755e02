# Python's symbols stay undefined until an interpreter loads this library.
add_library(assay_python MODULE plugin.c)
target_link_libraries(assay_python PRIVATE assay_api)

file(GLOB bridge CONFIGURE_DEPENDS assay_bridge/*.py)
file(GLOB schemas CONFIGURE_DEPENDS ../api/schemas/*.txt)
file(GLOB mlx_adapter CONFIGURE_DEPENDS adapters/mlx/*.py adapters/mlx/*.txt)
assay_share(python host_file.py)
assay_share(python/assay_bridge ${bridge})
assay_share(python/schemas ${schemas})
assay_share(python/adapters/mlx ${mlx_adapter})
