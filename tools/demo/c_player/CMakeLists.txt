# A project of its own, as a game's would be. It takes an installed Tightwire, or with
# -DTIGHTWIRE_GIT=URL fetches one.
cmake_minimum_required(VERSION 3.25)
project(Player LANGUAGES C CXX)

if(TIGHTWIRE_GIT)
  include(FetchContent)
  FetchContent_Declare(Tightwire GIT_REPOSITORY ${TIGHTWIRE_GIT} GIT_TAG HEAD)
  FetchContent_MakeAvailable(Tightwire)
else()
  find_package(Tightwire 0.1 REQUIRED)
endif()

foreach(kind static shared)
  add_executable(player_${kind} player.c)
  target_compile_options(player_${kind} PRIVATE -Wall -Wextra -Wpedantic -Werror)
  target_link_libraries(player_${kind} PRIVATE Tightwire::${kind})
endforeach()
