add_library(no_userfaultfd MODULE no_userfaultfd.cpp)
set_target_properties(no_userfaultfd PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
