# Build from the repository's root: docker build -f backend/Dockerfile .
FROM python:3.12-slim
ENV PYTHONUNBUFFERED=1
WORKDIR /app
COPY pyproject.toml README.md ./
COPY src src
RUN python -m pip install --no-cache-dir .
RUN useradd --create-home --uid 10001 crowdjury
USER 10001
EXPOSE 9090
HEALTHCHECK --interval=15s --timeout=10s --start-period=20s CMD ["python", "-c", "import os, urllib.request; urllib.request.urlopen('http://127.0.0.1:' + os.environ.get('CROWDJURY_PORT', '9090') + '/health', timeout=5)"]
CMD ["crowdjury", "serve", "--host", "0.0.0.0"]
