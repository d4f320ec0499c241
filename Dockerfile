FROM python:3.11-slim AS build
WORKDIR /source
RUN python -m venv /opt/fairline
ENV PATH=/opt/fairline/bin:$PATH PIP_NO_CACHE_DIR=1
COPY requirements.lock .
# The usual build of torch brings gigabytes of GPU libraries.
RUN pip install --index-url https://download.pytorch.org/whl/cpu --no-deps "$(grep '^torch==' requirements.lock)"
COPY pyproject.toml README.md LICENSE ./
COPY fairline fairline
RUN pip install --constraint requirements.lock ".[production,learn,faces]"

FROM python:3.11-slim
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home fairline && install -d -o fairline /home/fairline/data
COPY --from=build /opt/fairline /opt/fairline
ENV PATH=/opt/fairline/bin:$PATH FAIRLINE_HOME=/home/fairline/data
USER fairline
EXPOSE 8000
ENTRYPOINT ["fairline"]
CMD ["serve", "--host", "0.0.0.0"]
