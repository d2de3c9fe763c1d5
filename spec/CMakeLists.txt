warpsweep_library(warpsweep_spec
  SOURCES arguments.cc binding.cc buffers.cc constraints.cc launch_code.cc message.cc narrowing.cc
          parts.cc pipeline.cc scope.cc spec.cc values.cc binary/cubin.cc binary/elf_file.cc
          code/code.cc code/code_text.cc code/command_line.cc code/compiler_choice.cc
          code/generation.cc code/kernel_sites.cc code/options.cc code/outline.cc
          code/replacements.cc code/targets.cc code/tokens.cc data/encoding.cc data/fill.cc
          data/relocation.cc data/tolerance.cc expression/batch.cc expression/expression.cc
          expression/object.cc expression/operations.cc expression/parser.cc
  USES warpsweep_core)
# Fills must give the same bytes on processors that have a fused multiply-add.
target_compile_options(warpsweep_spec PRIVATE -ffp-contract=off)
