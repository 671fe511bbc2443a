# The manager and workspace pods use this one image. Both base images exist for amd64 and arm64.
ARG PYTHON_IMAGE=python:3.13.7-slim-bookworm
ARG PULUMI_IMAGE=pulumi/pulumi-base:3.277.0

FROM ${PULUMI_IMAGE} AS pulumi

FROM ${PYTHON_IMAGE} AS build
WORKDIR /src
COPY . .
# The constraints file pins every package. Only wheels are installed, so no compiler is needed.
RUN python3 -m venv /opt/build \
 && /opt/build/bin/pip install --no-cache-dir --constraint requirements/runtime.txt hatchling \
 && /opt/build/bin/hatchling build --target wheel --directory /dist \
 && python3 -m venv --without-pip /opt/flumi \
 && /opt/build/bin/pip --python /opt/flumi/bin/python install --no-cache-dir \
      --only-binary :all: --constraint requirements/runtime.txt /dist/*.whl

FROM ${PYTHON_IMAGE}
LABEL org.opencontainers.image.title="flumi" \
      org.opencontainers.image.description="A Flux-compatible artifact server for Pulumi" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=pulumi /pulumi/bin/pulumi /pulumi/bin/*-yaml /pulumi/bin/*-python* /usr/local/bin/
COPY --from=build /opt/flumi /opt/flumi
# flumi's virtual environment is not on PATH, so Pulumi programs in Python do not use it.
# The standard library is compiled here because the base image has no bytecode, and Python
# cannot cache any at run time on a read-only root filesystem.
RUN ln -s /opt/flumi/bin/flumi /usr/local/bin/flumi \
 && useradd --uid 1000 --user-group --create-home flumi \
 && chmod 755 /home/flumi \
 && python3 -m compileall -q -x 'site-packages|test|idlelib|lib2to3' \
      "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
# Pulumi reads USER when it runs under a user id that /etc/passwd lacks.
ENV HOME=/home/flumi USER=flumi PULUMI_SKIP_UPDATE_CHECK=true
USER 1000:1000
WORKDIR /home/flumi
ENTRYPOINT ["flumi"]
CMD ["manager"]
