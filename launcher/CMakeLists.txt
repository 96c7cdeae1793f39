find_package(nlohmann_json REQUIRED)

add_executable(launcher main.cpp attach.cpp devices.cpp java.cpp running_jvm.cpp)
target_link_libraries(launcher PRIVATE old_glibc sunda_options sunda_runtime_pages nlohmann_json::nlohmann_json)
target_compile_definitions(launcher PRIVATE SUNDA_VERSION="${PROJECT_VERSION}")
set_target_properties(launcher PROPERTIES OUTPUT_NAME sunda SKIP_BUILD_RPATH ON RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
