lakkos_add_tests(io
  SOURCES column.cpp csv_writer.cpp fuzz.cpp headless.cpp progress.cpp round_trip.cpp
          svg.cpp table.cpp
  LIBRARIES lakkos::io)
