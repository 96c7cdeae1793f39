add_library(hsail_tools STATIC tools.cpp)
target_include_directories(hsail_tools SYSTEM PRIVATE ${HSA_INCLUDE_DIR})
target_link_libraries(hsail_tools PRIVATE sunda_kernel llvm fmt ${CMAKE_DL_LIBS})

# The agent, with twin_device.cpp in place of the HSA back end:
#   scripts/cases --agent build/hsail/libsunda.so --device hsa
add_library(hsail_agent MODULE twin_device.cpp)
target_link_libraries(hsail_agent PRIVATE hsail_tools sunda_jni sunda_codegen sunda_cpu sunda_hsail sunda_runtime_executor)
# Only the headers of the back end that it stands in for.
target_include_directories(hsail_agent PRIVATE $<TARGET_PROPERTY:sunda_hsa,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_options(hsail_agent PRIVATE $<TARGET_PROPERTY:agent,LINK_OPTIONS>)
set_target_properties(hsail_agent PROPERTIES OUTPUT_NAME sunda LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/hsail")

add_executable(hsail_test printer_test.cpp ../native/hsa/exercises.cpp)
add_dependencies(hsail_test hsa_test_kernels)
target_include_directories(hsail_test PRIVATE ../native/hsa)
target_compile_options(hsail_test PRIVATE -O0)
target_compile_definitions(hsail_test PRIVATE SUNDA_TEST_KERNELS="${PROJECT_BINARY_DIR}/tests/native/hsa/kernels.ll")
target_link_libraries(hsail_test PRIVATE catch_main hsail_tools sunda_hsail llvm fmt)
add_test(NAME hsail COMMAND hsail_test)
