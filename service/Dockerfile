# Build from the repository's root.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/opt/lagsift UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /src
COPY pyproject.toml uv.lock ./
# The API runs no kernel and starts no Redis.
ENV SYNC="/opt/uv/bin/uv sync --frozen --no-default-groups --extra server --no-editable \
    --no-install-package numba --no-install-package llvmlite --no-install-package py-rattler"
RUN $SYNC --no-install-project
COPY . .
RUN $SYNC

FROM ${BASE}
COPY --from=build /opt/lagsift /opt/lagsift
ENV PATH=/opt/lagsift/bin:$PATH MPLCONFIGDIR=/tmp/matplotlib
USER 10001:10001
EXPOSE 8000
CMD ["lagsift", "api", "--host", "0.0.0.0", "--port", "8000"]
