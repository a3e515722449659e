# Two replicas on one PostgreSQL, behind a proxy. See docs/guides/container.md.
name: longarm

x-admin-key: &admin-key ${LONGARM_ADMIN_KEY:?set it to a long random text}
x-database-password: &database-password ${POSTGRES_PASSWORD:?set it to a long random text}

x-replica: &replica
  build: .
  restart: unless-stopped
  environment:
    LONGARM_ADMIN_KEY: *admin-key
    LONGARM_ALLOWED_ORIGINS: ${LONGARM_ALLOWED_ORIGINS:-}
    LONGARM_DATABASE_URL: postgresql://longarm@database/longarm
    # Outside the URL, a password needs no escaping.
    PGPASSWORD: *database-password
    # A client key's rate limit needs the visitor's address, which the proxy passes on.
    # Trusting any sender is safe only while no replica publishes a port.
    FORWARDED_ALLOW_IPS: "*"
  depends_on:
    database: { condition: service_healthy }

services:
  database:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: longarm
      POSTGRES_DB: longarm
      POSTGRES_PASSWORD: *database-password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=longarm]
      interval: 2s
      retries: 30

  replica-1: *replica
  replica-2: *replica

  proxy:
    image: docker.io/library/caddy:2.11
    restart: unless-stopped
    environment:
      LONGARM_TRUSTED_PROXIES: ${LONGARM_TRUSTED_PROXIES:-}
    ports:
      - ${LONGARM_PUBLISH:-127.0.0.1:8000}:80
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
    depends_on:
      replica-1: { condition: service_healthy }
      replica-2: { condition: service_healthy }

  simulator:
    profiles: [simulator]
    build: .
    command: [simulate, revenue, --url, "http://proxy"]
    environment:
      LONGARM_KEY: *admin-key
    healthcheck: { disable: true }
    depends_on: [proxy]

volumes:
  database:
