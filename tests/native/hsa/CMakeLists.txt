find_program(SUNDA_GPU_CLANG NAMES clang HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
set(compile ${SUNDA_GPU_CLANG} -x c++ -std=c++20 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 -ffp-contract=off
    -fno-math-errno -fno-convergent-functions ${CMAKE_CURRENT_SOURCE_DIR}/kernels/kernels.gfx)
add_custom_command(OUTPUT kernels.o kernels.ll
  COMMAND ${compile} -c -o kernels.o
  COMMAND ${compile} -fno-vectorize -fno-slp-vectorize -S -emit-llvm -o kernels.ll
  DEPENDS kernels/kernels.gfx kernels/operations.h)
add_custom_target(hsa_test_kernels DEPENDS kernels.o kernels.ll)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(hsa_test ${sources})
add_dependencies(hsa_test hsa_sim hsa_test_kernels)
target_compile_options(hsa_test PRIVATE -O0)
target_compile_definitions(hsa_test PRIVATE SUNDA_TEST_KERNELS="${CMAKE_CURRENT_BINARY_DIR}/kernels.o")
target_link_libraries(hsa_test PRIVATE catch_main sunda_hsa sunda_codegen fmt)

# The simulator reads its settings once, so each needs a process of its own.
function(on_simulator name selection)
  add_test(NAME "hsa: ${name}" COMMAND hsa_test "${selection}")
  set_property(TEST "hsa: ${name}" PROPERTY ENVIRONMENT "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/hsa-sim" ${ARGN})
endfunction()

add_test(NAME "hsa: linker" COMMAND hsa_test [linker])
foreach(machine apu svm shifted discrete two)
  on_simulator(${machine} [${machine}] HSA_SIM_MACHINE=${machine})
endforeach()
on_simulator(newer-runtime [newer-runtime] HSA_SIM_MACHINE=discrete)
on_simulator(reset [reset])
foreach(fault queue-error memory-fault hang)
  on_simulator(${fault} [${fault}] HSA_SIM_FAULT=${fault})
endforeach()

function(simulator_refuses name machine message)
  on_simulator("${name}" "${name}" HSA_SIM_MACHINE=${machine})
  set_property(TEST "hsa: ${name}" PROPERTY PASS_REGULAR_EXPRESSION "hsa-sim: .*${message}")
endfunction()

simulator_refuses("unknown opcode" apu "unknown opcode 'v_mfma")
simulator_refuses("uncommitted page" apu "outside mapped memory")
simulator_refuses("memory that was not shared" svm "outside mapped memory")
simulator_refuses("stack overflow" apu "outside the private segment")
simulator_refuses("atomic that the bus lacks" discrete "not atomic across the bus")
simulator_refuses("narrow fence" apu "must have system scope")
simulator_refuses("misaligned arguments" apu "not aligned to 16 bytes")
simulator_refuses("arguments from another pool" apu "not from the pool")
