file(REMOVE_RECURSE "${installed}" "${downloaded}")
foreach(build IN LISTS downloaded_builds)
  run("${CMAKE_COMMAND}" --install "${build}" --prefix "${downloaded}")
endforeach()

# No build step and no dependency: the install needs neither.
run(${configure} -S "${checkout}" -B build -DBUILD_TESTING=OFF
    "-DCMAKE_INSTALL_PREFIX=${work}/prefix" -DCMAKE_DISABLE_FIND_PACKAGE_Kokkos=ON
    -DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON -DFETCHCONTENT_FULLY_DISCONNECTED=ON)
run("${CMAKE_COMMAND}" --install build)
file(RENAME "${work}/prefix" "${installed}")
file(REMOVE_RECURSE "${work}/build")

file(GLOB_RECURSE files "${installed}/*")
if(NOT "${installed}/include/lakkos/core.hpp" IN_LIST files)
  message(FATAL_ERROR "The headers were not installed.")
endif()

foreach(file IN LISTS files)
  file(READ "${file}" text)
  foreach(path IN ITEMS "${checkout}/" "${checkout_build}/")
    string(FIND "${text}" "${path}" position)
    if(position GREATER_EQUAL 0)
      message(FATAL_ERROR "${file} names ${path}")
    endif()
  endforeach()
  if(file MATCHES "\\.cmake$" AND text MATCHES "[\";: ](/[A-Za-z][^\"; \n]*)")
    message(FATAL_ERROR "${file} holds the absolute path ${CMAKE_MATCH_1}")
  endif()
endforeach()
