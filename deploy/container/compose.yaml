# A central manager and its workers. docs/deploying.md has the commands.
name: kuntur

x-kuntur: &kuntur
  image: kuntur
  pull_policy: never
  restart: unless-stopped

services:
  central:
    <<: *kuntur
    build:
      context: ../..
      dockerfile: deploy/container/Containerfile
    hostname: central  # The queue and the keys belong to this name.
    command: [kuntur, up, --foreground, --shared, --config, /etc/kuntur/container-central.conf]
    volumes:
      - state:/var/lib/kuntur
      - home:/home/submitter
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, condor_ping, -quiet, -type, schedd, READ]
      interval: 10s
      timeout: 30s
      start_period: 10m

  worker:
    <<: *kuntur
    command: [kuntur, join, --foreground, --ephemeral, --file, /run/secrets/invite,
              --config, /etc/kuntur/container-worker.conf]
    secrets: [invite]
    depends_on:  # So workers also stop first, and can report their jobs and leave.
      central: {condition: service_healthy}
    stop_grace_period: 11m
    healthcheck:
      test: [CMD, condor_ping, -quiet, -type, collector, READ]
      interval: 30s
      timeout: 30s
      start_period: 2m
    deploy:
      replicas: 2
      resources:
        limits: {cpus: "1", memory: 2G}  # What it offers to jobs.

secrets:
  invite:
    file: ./invite

volumes:
  state:
  home:
