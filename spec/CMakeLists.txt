warpsweep_library(warpsweep_spec
  SOURCES batch.cc buffers.cc code.cc code_text.cc constraints.cc element_type.cc expression.cc
          fill.cc message.cc object.cc operations.cc parser.cc pipeline.cc scope.cc spec.cc
          values.cc
  USES warpsweep_core)
# Fills must give the same bytes on processors that have a fused multiply-add.
target_compile_options(warpsweep_spec PRIVATE -ffp-contract=off)
