#!/bin/sh
# Waits for the other three jobs, so that four cores are needed at once.
: > "$1.began"
for job in 0 1 2 3; do
  until [ -e $job.began ]; do /bin/sleep 0.1; done
done
echo "ran in $2, matched by $3"
