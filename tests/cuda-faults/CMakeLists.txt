add_library(cuda_faults MODULE faults.cpp)
set_target_properties(cuda_faults PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_link_libraries(cuda_faults PRIVATE ${CMAKE_DL_LIBS})
