# The header owns the version, so that users of plain `-I include` have it too.
block(PROPAGATE lakkos_header_version)
  set(header "${CMAKE_CURRENT_LIST_DIR}/../include/lakkos/core/version.hpp")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")

  file(STRINGS "${header}" lines REGEX "^#define LAKKOS_VERSION_(MAJOR|MINOR|PATCH) ")
  string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
  list(JOIN numbers "." lakkos_header_version)
endblock()
