# docker build --tag taxograft .
# docker build --tag taxograft:gpu --target gpu .
FROM python:3.14-slim AS python-base

FROM python-base AS source
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_CONSTRAINT=/source/constraints.txt VIRTUAL_ENV=/opt/taxograft
RUN pip install --no-cache-dir uv==0.14.0 && uv venv "$VIRTUAL_ENV"
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./

# The libraries come before the code, so that a change to the code does not install them again.
FROM source AS build-cpu
# PyTorch's own index has a build without CUDA, which is gigabytes smaller.
ARG UV_TORCH_BACKEND=cpu
RUN uv pip install --requirements pyproject.toml --extra postgres
COPY models models
COPY service service
RUN uv pip install --no-deps .

FROM source AS build-gpu
# The two FAISS packages own the same files, so one must go before the other comes.
RUN uv pip install --requirements pyproject.toml --extra postgres \
    && uv pip uninstall faiss-cpu \
    && uv pip install faiss-gpu==1.15.1
COPY models models
COPY service service
RUN uv pip install --no-deps .

FROM python-base AS runtime
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data taxograft \
    && install --directory --owner taxograft --group taxograft /data
COPY --chmod=755 deploy/entrypoint.sh /usr/local/bin/entrypoint.sh
# The volume is the home and the working folder: it gets the downloaded encoder and the default data folder.
ENV PATH=/opt/taxograft/bin:$PATH HOME=/data
WORKDIR /data
VOLUME /data
USER 10001:10001
EXPOSE 8000
# The first start downloads the encoder.
HEALTHCHECK --start-period=10m \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["entrypoint.sh"]
CMD ["serve", "--host", "0.0.0.0"]

FROM runtime AS gpu
COPY --from=build-gpu /opt/taxograft /opt/taxograft
ENV TAXOGRAFT_DEVICE=cuda NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM runtime AS cpu
COPY --from=build-cpu /opt/taxograft /opt/taxograft
