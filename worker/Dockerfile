# Build from the repository's root.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/opt/lagsift UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /src
COPY pyproject.toml uv.lock ./
# A worker reads no files, draws nothing and starts no Redis.
ENV SYNC="/opt/uv/bin/uv sync --frozen --no-default-groups --extra server --no-editable \
    --no-install-package pandas --no-install-package pyarrow --no-install-package py-rattler \
    --no-install-package matplotlib"
RUN $SYNC --no-install-project
COPY . .
RUN $SYNC

FROM ${BASE}
COPY --from=build /opt/lagsift /opt/lagsift
# Kernels are compiled at the first start, for the processor that they will run on.
RUN install -d -o 10001 -g 10001 /var/cache/lagsift
ENV PATH=/opt/lagsift/bin:$PATH NUMBA_CACHE_DIR=/var/cache/lagsift
USER 10001:10001
CMD ["lagsift", "worker", "--heartbeat-file", "/tmp/heartbeat"]
