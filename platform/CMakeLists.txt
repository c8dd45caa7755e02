assay_part(platform
  SOURCES
    cgroup.cpp
    file_arguments.cpp
    files.cpp
    installation.cpp
    interrupt.cpp
    json.cpp
    names.cpp
    process.cpp
    secrets.cpp
    streams.cpp
    terminal.cpp
  USES fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB)
