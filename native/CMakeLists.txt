add_subdirectory(bytecode)
add_subdirectory(kernel)
