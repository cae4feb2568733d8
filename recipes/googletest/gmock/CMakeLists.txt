# Upstream's own CMake files compile gtest again for gmock. This one uses the gtest package.
cmake_minimum_required(VERSION 3.16)
project(gmock LANGUAGES CXX)
find_package(GTest CONFIG REQUIRED)

add_library(gmock SHARED "${GMOCK_SOURCE}/src/gmock-all.cc")
target_include_directories(gmock PUBLIC "${GMOCK_SOURCE}/include" PRIVATE "${GMOCK_SOURCE}")
target_link_libraries(gmock PUBLIC GTest::gtest)

add_library(gmock_main SHARED "${GMOCK_SOURCE}/src/gmock_main.cc")
target_link_libraries(gmock_main PUBLIC gmock)

set_target_properties(gmock gmock_main PROPERTIES VERSION "${GMOCK_VERSION}")
install(TARGETS gmock gmock_main LIBRARY DESTINATION lib)
install(DIRECTORY "${GMOCK_SOURCE}/include/" DESTINATION include)
