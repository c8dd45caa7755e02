# The adapter must match the user's PyTorch, so it ships as source and host.py compiles it.
assay_share(torch host.py adapter.cpp errors.cpp)
assay_share(include/assay/torch boxing.h errors.h kernels.h memory.h wording.h)

add_library(assay_wording MODULE wording.cpp)
target_link_libraries(assay_wording PRIVATE assay_api)
target_include_directories(assay_wording PRIVATE ${ASSAY_SHARE_DIR}/include)
