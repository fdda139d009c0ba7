# four.csv in Windows-1252, with a title, semicolons, decimal commas, percentages and CRLF.
string(ASCII 252 u_umlaut)
file(WRITE "${work}/european.csv"
     "Woche 3;;;;;\r\n"
     ";;;;;\r\n"
     "ID;Risk Flu;Status Flu;Risk RSV;Status RSV;Notiz\r\n"
     "007;0,1;FALSCH;5%;neg;\r\n"
     "=1+1;0,1;FALSCH;5%;neg;\"Fieber; Husten\"\r\n"
     "\"M${u_umlaut}ller, \"\"A\"\"\";0,1;FALSCH;5%;neg;\r\n"
     "@d;0,5;WAHR;5%;neg;\r\n"
     ";;;;;\r\n")

succeed("${CMAKE_CURRENT_LIST_DIR}/four.csv" --json --calls clean_calls.csv)
set(clean "${stdout}")
succeed(european.csv --json --calls european_calls.csv)
expect(stdout STREQUAL "${clean}")

file(READ "${work}/clean_calls.csv" clean_calls)
file(READ "${work}/european_calls.csv" european_calls)
expect(european_calls STREQUAL "${clean_calls}")
