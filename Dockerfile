# Any Linux image whose python3 is 3.11 or later, and has the venv module.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE_IMAGE} AS build
RUN python3 -m venv /opt/longarm
WORKDIR /source
COPY . .
RUN /opt/longarm/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM ${BASE_IMAGE}
RUN install --directory --owner=10001 --group=10001 /data
COPY --from=build /opt/longarm /opt/longarm

ENV PATH=/opt/longarm/bin:$PATH \
    LONGARM_HOST=0.0.0.0 \
    LONGARM_PORT=8000 \
    LONGARM_DATABASE_URL=sqlite:////data/longarm.db

USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000

HEALTHCHECK --interval=10s --timeout=8s --start-period=30s CMD ["python", "-c", \
    "import http.client, os; \
server = http.client.HTTPConnection('127.0.0.1', int(os.environ['LONGARM_PORT'])); \
server.request('GET', '/readyz'); \
raise SystemExit(server.getresponse().status != 200)"]

ENTRYPOINT ["longarm"]
CMD ["serve"]
