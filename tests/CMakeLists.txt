add_subdirectory(native)
add_subdirectory(hsa-sim)
