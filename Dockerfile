# The service alone, without torch. docs/guides/installing.md says how to build and run it.
FROM python:3.11-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY . .
# By default hnswlib is compiled for the builder's processor, and crashes on an older one.
ENV HNSWLIB_NO_NATIVE=1
RUN python -m venv /opt/offermatch \
    && /opt/offermatch/bin/pip install --no-cache-dir -c constraints.txt -r requirements-serving.txt openai \
    && /opt/offermatch/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
COPY --from=build /opt/offermatch /opt/offermatch
ENV PATH=/opt/offermatch/bin:$PATH
USER nobody
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
ENTRYPOINT ["offermatch"]
CMD ["serve", "/data/model", "--host", "0.0.0.0"]
