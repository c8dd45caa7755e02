assay_part(client SOURCES elements.cpp session.cpp tensor.cpp USES assay_api ${CMAKE_DL_LIBS})
