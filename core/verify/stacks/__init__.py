"""One module for each stack. `detect` yields its checks, and `INPUTS` names the files it reads."""
