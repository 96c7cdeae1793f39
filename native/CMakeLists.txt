add_subdirectory(bytecode)
add_subdirectory(kernel)
add_subdirectory(options)
add_subdirectory(runtime)
