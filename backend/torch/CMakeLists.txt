# The adapter must match the user's PyTorch, so it ships as source and host.py compiles it.
assay_share(torch host.py adapter.cpp errors.cpp)
assay_share(include/assay/torch boxing.h errors.h kernels.h memory.h wording.h)
