add_subdirectory(native)
add_subdirectory(hsail)
add_subdirectory(cuda-faults)
add_subdirectory(parsers)
