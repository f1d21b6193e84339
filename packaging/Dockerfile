# ./dev package && docker build -f packaging/Dockerfile -t millrace build
FROM debian:12-slim
COPY millrace_*.deb /tmp/
# The user is made first, so that volumes can count on its number.
RUN useradd --uid 7070 --user-group --home-dir /var/lib/millrace --shell /usr/sbin/nologin millrace \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends /tmp/millrace_*.deb \
    && rm -rf /tmp/millrace_*.deb /var/lib/apt/lists/*
USER 7070:7070
WORKDIR /var/lib/millrace
VOLUME /var/lib/millrace
EXPOSE 7070
ENTRYPOINT ["millrace"]
CMD ["node", "/etc/millrace/node.conf"]
