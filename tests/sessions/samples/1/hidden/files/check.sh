cmp state.txt cases/want.txt
