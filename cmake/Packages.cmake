# `cmake --install`, and the .tar.gz and .deb of `cpack`. The launcher looks for the library in ../lib.
install(TARGETS agent LIBRARY DESTINATION lib)
install(TARGETS launcher RUNTIME DESTINATION bin)
install(FILES "${PROJECT_BINARY_DIR}/sunda.jar" DESTINATION share/java)
install(FILES README.md DESTINATION share/doc/sunda)
install(DIRECTORY docs DESTINATION share/doc/sunda)
install(DIRECTORY samples/hello samples/yardstick DESTINATION share/sunda/samples)

# These are linked in, so their terms travel with the library.
foreach(package llvm-19-dev libasmjit-dev libfmt-dev libstdc++-12-dev libzstd-dev nlohmann-json3-dev zlib1g-dev)
  file(REAL_PATH "/usr/share/doc/${package}/copyright" terms)
  install(FILES "${terms}" DESTINATION share/doc/sunda/third-party RENAME "${package}.txt" OPTIONAL)
endforeach()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME sunda)
set(CPACK_PACKAGE_CONTACT "The Sunda project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Runs unmodified Java parallel streams on a GPU")
set(CPACK_PACKAGE_DESCRIPTION "An agent for a stock HotSpot JVM, and a launcher that loads it.")
set(CPACK_PACKAGE_FILE_NAME "sunda-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION java)
# See OldGlibc.cmake. dpkg-shlibdeps would ask for the version at which Debian's libc6 got these functions.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28), libgcc-s1 | libgcc1")
# Any vendor's JDK will do, and need not be a package.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openjdk-17-jre-headless | java17-runtime-headless")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcuda1 | libhsa-runtime64-1")
include(CPack)
