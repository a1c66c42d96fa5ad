# From the repository's root:
#   docker build -f proxy/deploy/Dockerfile -t tightwire:0.1.0 .
#   docker run -p 7778:7778/udp -v "$PWD/game.plan:/etc/tightwire/game.plan:ro" tightwire:0.1.0 \
#     serve --plan /etc/tightwire/game.plan --listen :7778 --upstream game.internal:7777

FROM debian:12-slim AS build
WORKDIR /source
COPY . .
RUN tools/dev build
# Lists the packages of the shared libraries that the program loads.
RUN ldd build/release/tightwire | awk '/=>/ { sub("^/usr", "", $3); print "*" $3 }' \
    | xargs dpkg-query --search | cut -d: -f1 | sort -u >/packages

FROM debian:12-slim
COPY --from=build /packages /usr/share/tightwire/packages
RUN apt-get update \
    && xargs apt-get install -y --no-install-recommends </usr/share/tightwire/packages \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 -m 0700 /var/lib/tightwire
COPY --from=build /source/build/release/tightwire /usr/bin/tightwire
RUN tightwire --version

# Not TIGHTWIRE_STATE_DIR, which would win over a config file's state_dir.
ENV STATE_DIRECTORY=/var/lib/tightwire
USER 10001:10001
VOLUME /var/lib/tightwire
EXPOSE 7778/udp
ENTRYPOINT ["/usr/bin/tightwire"]
CMD ["serve", "--config", "/etc/tightwire/tightwire.toml"]
