include("${CMAKE_CURRENT_LIST_DIR}/ranks.cmake")

# Three classes, each at a corner of its own, as a European spreadsheet saves them.
string(REPEAT "1,5;0;0\r\n0;1,5;1\r\n-1,5;-1,5;2\r\n" 200 rows)
file(WRITE "${work}/corners.csv" "x;y;class\r\n${rows}")
set(corners corners.csv --header --classes 3 --scale 1 --centre 0 --steps 10 --runs 2)

# Open MPI keeps files there too, so only ours are looked for.
set(ENV{TMPDIR} "${work}")
on_ranks(2 0 ${corners} --sampling-rate 0.5 --json)
expect_json(training_rows EQUAL 480)
expect_json(results.0.accuracy EQUAL 1)
expect_between(results.0.epsilon_spent 2.99 3)
file(GLOB left "${work}/private_training-*")
expect(left STREQUAL "")

succeed(${corners} --validate)
expect(stdout MATCHES "384 rows across 1 rank;.* 0 colluders.* 96 validation rows")
expect(stdout MATCHES "\nmasked +3 +3 +4[.]397 +100[.]0% +0[.]0\n$")
