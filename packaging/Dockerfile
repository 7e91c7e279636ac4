# `mien serve` for CPUs. In a checkout: docker build -f packaging/Dockerfile -t mien .

FROM debian:12-slim AS build
COPY . /source
RUN /source/run packages

FROM debian:12-slim
COPY --from=build /source/build/packages/*.deb /tmp/
RUN apt-get update \
 && apt-get install -y --no-install-recommends /tmp/*.deb ffmpeg libheif1 libtiff6 libgif7 libjxl0.7 libraw20 \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
 && install -d -o 1000 -g 1000 /data
USER 1000:1000
# The gallery, the key and the downloaded models.
VOLUME /data
ENV XDG_CACHE_HOME=/data/cache
EXPOSE 8000
HEALTHCHECK CMD ["curl", "--silent", "--fail", "http://127.0.0.1:8000/mien/v1/ready"]
ENTRYPOINT ["mien", "serve", "/data/gallery.db", "--listen", "0.0.0.0:8000", "--key-file", "/data/key"]
