#!/bin/sh
# Stands in for ar and for MSVC's lib.exe where nothing will be linked: the archive that it is asked for is empty.
for argument; do
    case $argument in
    -out:* | *.a) printf '!<arch>\n' >"${argument#-out:}" ;;
    esac
done
