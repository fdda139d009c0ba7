file(COPY_FILE "${CMAKE_CURRENT_LIST_DIR}/four.csv" "${work}/four.csv")
file(WRITE "${work}/calls.csv" "old")

foreach(rule IN ITEMS information halving)
  succeed(four.csv --sensitivity 1 --specificity 1 --rule ${rule} --calls calls.csv)
  file(READ "${work}/calls.csv" calls)
  expect(calls STREQUAL [[
id,call_flu,probability_flu,call_rsv,probability_rsv
007,negative,0,negative,0
'=1+1,negative,0,negative,0
"Müller, ""A""",negative,0,negative,0
'@d,positive,1,negative,0
]])
endforeach()

refuse("unknown" four.csv --diseases mumps --calls calls.csv)
file(READ "${work}/calls.csv" after_failure)
expect(after_failure STREQUAL "${calls}")

file(CREATE_LINK four.csv "${work}/link.csv" SYMBOLIC)
foreach(name IN ITEMS four.csv ./four.csv link.csv)
  refuse("would overwrite the cohort" four.csv --calls ${name})
endforeach()
refuse("not a regular file" four.csv --calls .)
refuse("not in an existing folder" four.csv --calls absent/calls.csv)

file(READ "${CMAKE_CURRENT_LIST_DIR}/four.csv" original)
file(READ "${work}/four.csv" cohort)
expect(cohort STREQUAL "${original}")
file(GLOB files RELATIVE "${work}" "${work}/*")
expect(files STREQUAL "calls.csv;four.csv;link.csv")
