file(GLOB bridge CONFIGURE_DEPENDS assay_bridge/*.py)
assay_share(python/assay_bridge ${bridge})
