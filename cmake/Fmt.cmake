# The target `fmt`, a static library made from Debian's headers. Debian's own is shared, and a GPU host may lack it;
# header-only use would add about three seconds to the compile of every file that formats.
find_package(fmt 9 REQUIRED)

add_library(fmt STATIC "${CMAKE_CURRENT_LIST_DIR}/fmt.cpp")
target_include_directories(fmt SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
