find_package(Catch2 2 REQUIRED)

add_library(catch_main OBJECT main.cpp)
target_link_libraries(catch_main PUBLIC Catch2::Catch2)
target_compile_options(catch_main PRIVATE -O0)

# One test program for the sources in a folder of this one, linked with the libraries that follow.
function(sunda_native_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_compile_options(${folder}_test PRIVATE -O0)
  target_include_directories(${folder}_test PRIVATE .)
  target_link_libraries(${folder}_test PRIVATE catch_main ${ARGN})
  add_test(NAME ${folder} COMMAND ${folder}_test)
endfunction()

sunda_native_test(class_file sunda_bytecode)
sunda_native_test(options sunda_options)
target_compile_definitions(options_test PRIVATE SUNDA_DOCS="${PROJECT_SOURCE_DIR}/docs")
sunda_native_test(resume sunda_resume)
sunda_native_test(calls sunda_runtime_dispatch sunda_runtime_transfer)
target_compile_definitions(calls_test PRIVATE SUNDA_DOCS="${PROJECT_SOURCE_DIR}/docs")
sunda_native_test(workers sunda_runtime_support)
# The CPU's driver without its compiler, which would be most of a build for the sanitisers.
sunda_native_test(runtime sunda_runtime_executor)
target_sources(runtime_test PRIVATE ../../native/cpu/host_driver.cpp ../../native/cpu/host_queue.cpp
  ../../native/cpu/row_buffers.cpp ../../native/cpu/transposition.cpp ../../native/cpu/lane_choice.cpp)
target_include_directories(runtime_test PRIVATE "${PROJECT_BINARY_DIR}/include/cpu")
add_subdirectory(hsa)
sunda_native_test(compiler sunda_frontend sunda_passes)
sunda_native_test(lanes sunda_lanes)
sunda_native_test(x86 sunda_x86)
