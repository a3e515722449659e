# Put after docker-compose.yml, this makes its database a Citus cluster. See docs/guides/citus.md.
x-node: &node
  image: docker.io/citusdata/citus:13.2.0
  restart: unless-stopped
  command:
    - postgres
    - --citus.enable_statistics_collection=off
    - --citus.recover_2pc_interval=2s
    - --wal_level=logical
  environment: &login
    POSTGRES_USER: longarm
    POSTGRES_DB: longarm
    POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:?set it to a long random text}
    # With this, the nodes sign in to each other.
    PGPASSWORD: *password
  healthcheck:
    test: [CMD, pg_isready, --host=127.0.0.1, --username=longarm]
    interval: 2s
    retries: 30

x-replica: &replica
  depends_on:
    add-workers: { condition: service_completed_successfully }

services:
  database:
    <<: *node
    volumes: ["coordinator:/var/lib/postgresql/data"]
  worker-1:
    <<: *node
    volumes: ["worker-1:/var/lib/postgresql/data"]
  worker-2:
    <<: *node
    volumes: ["worker-2:/var/lib/postgresql/data"]

  # It changes nothing when it is run again.
  add-workers:
    image: docker.io/citusdata/citus:13.2.0
    environment: *login
    command:
      - psql
      - postgresql://longarm@database/longarm
      - --set=ON_ERROR_STOP=1
      - --command=SELECT citus_set_coordinator_host('database', 5432)
      - --command=SELECT citus_add_node('worker-1', 5432)
      - --command=SELECT citus_add_node('worker-2', 5432)
    healthcheck: { disable: true }
    depends_on:
      database: { condition: service_healthy }
      worker-1: { condition: service_healthy }
      worker-2: { condition: service_healthy }

  replica-1: *replica
  replica-2: *replica

volumes:
  coordinator:
  worker-1:
  worker-2:
