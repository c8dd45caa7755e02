assay_part(platform
  SOURCES files.cpp installation.cpp interrupt.cpp names.cpp process.cpp terminal.cpp
  USES fmt::fmt)
