set(services
  warpsweep/v1/admin_service.proto warpsweep/v1/client_service.proto
  warpsweep/v1/compile_service.proto warpsweep/v1/sweep_service.proto warpsweep/v1/worker_service.proto)
warpsweep_protoc(messages ROOT ${CMAKE_CURRENT_SOURCE_DIR}
  FILES warpsweep/v1/capture.proto warpsweep/v1/check.proto warpsweep/v1/compiled.proto
        warpsweep/v1/diagnosis.proto warpsweep/v1/spec.proto
        warpsweep/v1/types.proto
        warpsweep/v1/job.proto warpsweep/v1/profile.proto warpsweep/v1/recording.proto ${services})
warpsweep_protoc(stubs GRPC ROOT ${CMAKE_CURRENT_SOURCE_DIR} FILES ${services})

add_library(warpsweep_messages STATIC ${messages})
target_include_directories(warpsweep_messages SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(warpsweep_messages PUBLIC protobuf::libprotobuf)

# The generated stubs are a batch of their own, which the linter leaves alone.
add_library(warpsweep_services STATIC ${stubs})
target_link_libraries(warpsweep_services PUBLIC warpsweep_messages PkgConfig::GRPC)

warpsweep_library(warpsweep_stubs SOURCES channel.cc credentials.cc
  USES warpsweep_os warpsweep_services)

# Checking the generated code would take as long as building all the rest.
if(WARPSWEEP_SANITIZE STREQUAL address)
  target_compile_options(warpsweep_messages PRIVATE -fno-sanitize=all -O0)
  target_compile_options(warpsweep_services PRIVATE -fno-sanitize=all -O0)
endif()
