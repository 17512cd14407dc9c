# From the repository's root:  docker build -f deploy/docker/Dockerfile -t timearrow .
FROM python:3.11-slim-bookworm

COPY pyproject.toml README.md /src/
COPY timearrow /src/timearrow
RUN pip install --no-cache-dir "/src[s3]" \
    && useradd --create-home --uid 1000 timearrow \
    && install -d -o timearrow /tls /results
COPY deploy/docker/dask.yaml /etc/timearrow/
COPY deploy/docker/make-key.sh /usr/local/bin/

ENV OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
USER 1000
WORKDIR /home/timearrow
# Compiles the kernels into the image, so that a worker on the same kind of CPU starts at once.
RUN timearrow simulate --count 2 --out x.npy && timearrow run x.npy --out x && rm -r x.npy x

CMD ["timearrow", "--help"]
