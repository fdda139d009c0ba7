lakkos_add_tests(noise SOURCES envelope.cpp generators.cpp masks.cpp mechanism.cpp reservoir.cpp
                 sampler.cpp LIBRARIES lakkos::privacy_host lakkos::aes)
