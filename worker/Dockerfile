# Build from the repository's root: docker build -f worker/Dockerfile .
FROM python:3.12-slim
ENV PYTHONUNBUFFERED=1
WORKDIR /app
COPY pyproject.toml README.md ./
COPY src src
RUN python -m pip install --no-cache-dir .
RUN useradd --create-home --uid 10001 crowdjury && install -d -m 700 -o 10001 /state
ENV CROWDJURY_STATE_DIR=/state
COPY worker worker
USER 10001
HEALTHCHECK --interval=30s --timeout=15s --start-period=30s CMD ["python", "worker/health.py"]
CMD ["crowdjury", "worker"]
