assay_part(platform
  SOURCES files.cpp installation.cpp interrupt.cpp json.cpp names.cpp process.cpp terminal.cpp
  USES fmt::fmt nlohmann_json::nlohmann_json)
