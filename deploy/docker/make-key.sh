#!/bin/sh
# Makes the TLS key that a scheduler, its workers and its driver share, unless a valid one is there.
# Usage: make-key.sh FOLDER
set -eu
umask 077
mkdir -p -- "$1"
cd -- "$1"
openssl x509 -in tls.crt -noout -checkend 604800 >/dev/null 2>&1 ||
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 \
        -subj /CN=timearrow -keyout tls.key -out tls.crt
