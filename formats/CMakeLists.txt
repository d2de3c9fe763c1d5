warpsweep_library(warpsweep_formats
  SOURCES file.cc json.cc recording_file.cc
  USES warpsweep_core nlohmann_json::nlohmann_json ZLIB::ZLIB)
