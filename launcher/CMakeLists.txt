find_package(nlohmann_json REQUIRED)

add_executable(launcher main.cpp devices.cpp java.cpp)
target_link_libraries(launcher PRIVATE sunda_options sunda_runtime_pages nlohmann_json::nlohmann_json)
target_compile_definitions(launcher PRIVATE SUNDA_VERSION="${PROJECT_VERSION}")
set_target_properties(launcher PROPERTIES OUTPUT_NAME sunda RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
