# The targets of `daedalus open`. `agent` is the stage of that name in ../Dockerfile.
# Daedalus builds each stage alone, on the image of the stage that it names, so `docker build` cannot take this file.

FROM agent AS base
USER root
# Of Docker's package only the client is kept, for --dind.
RUN apt-get update \
  && apt-get install -y --no-install-recommends bsdutils ca-certificates curl dnsutils iproute2 jq less \
    netcat-openbsd openssh-client ripgrep \
  && cd /tmp && apt-get download docker.io && dpkg-deb -x docker.io_*.deb docker \
  && mv docker/usr/bin/docker /usr/local/bin/ && rm -rf docker docker.io_*.deb /var/lib/apt/lists/* \
  && useradd --create-home --non-unique --uid 1000 claude && chmod 755 /home/claude
USER claude

FROM base AS utils
USER root
RUN apt-get update && apt-get install -y --no-install-recommends build-essential unzip wget \
  && rm -rf /var/lib/apt/lists/*
USER claude

FROM utils AS dev
USER root
RUN apt-get update \
  && apt-get install -y --no-install-recommends default-jdk-headless golang-go kotlin maven python-is-python3 \
    python3 python3-pip python3-venv \
  && rm -rf /var/lib/apt/lists/*
USER claude

FROM utils AS godot
USER root
ARG GODOT_VERSION=4.4.1-stable
RUN apt-get update && apt-get install -y --no-install-recommends libfontconfig1 && rm -rf /var/lib/apt/lists/*
RUN release="https://github.com/godotengine/godot/releases/download/${GODOT_VERSION}" \
  && program="Godot_v${GODOT_VERSION}_linux.$(uname -m | sed s/aarch64/arm64/)" \
  && templates="Godot_v${GODOT_VERSION}_export_templates.tpz" \
  && mkdir -p /tmp/godot /opt/godot/export_templates && cd /tmp/godot \
  && wget -q "$release/$program.zip" "$release/$templates" "$release/SHA512-SUMS.txt" \
  && sha512sum --check --ignore-missing SHA512-SUMS.txt \
  && unzip -q "$program.zip" && install -m 755 "$program" /usr/local/bin/godot \
  && unzip -q "$templates" && mv templates "/opt/godot/export_templates/$(cat templates/version.txt)" \
  && rm -rf /tmp/godot && godot --headless --version
USER claude

# Every agent program is mounted when a session starts. These two make Copilot CLI the default.
FROM base AS copilot-base
LABEL daedalus.runner=copilot

FROM dev AS copilot-dev
LABEL daedalus.runner=copilot
