FROM python:3.13-slim

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[deploy,parquet,pdf,s3]" \
    && install -D -m 644 /src/deploy/scrapyd.conf /etc/scrapyd/scrapyd.conf \
    && rm -r /src \
    && useradd --create-home --uid 1000 crawlrank \
    && install -d -o crawlrank /data/crawls /data/scrapyd

# So that scrapyd finds the installed project.
ENV SCRAPY_SETTINGS_MODULE=crawler.settings
USER crawlrank
WORKDIR /data
CMD ["crawlrank", "crawl", "generic"]
