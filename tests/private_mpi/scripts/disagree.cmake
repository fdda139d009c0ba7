passes(3 "${c}" disagree)
