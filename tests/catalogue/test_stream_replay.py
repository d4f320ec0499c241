"""Air Quality, sent to the real service by a sender with every bad habit, across a crash."""

import random
import signal
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import httpx
import polars as pl
import pytest

import fairline
from tests.support.needs import public_data
from tests.support.service import Service, wait_for


def air_quality():
    raw = pl.read_csv(
        public_data("sensors/AirQualityUCI.csv"), separator=";", decimal_comma=True, infer_schema_length=None
    )
    time = pl.concat_str("Date", "Time").str.to_datetime("%d/%m/%Y%H.%M.%S", time_zone="UTC")
    return raw.drop_nulls("Date").select(time.alias("time"), *raw.columns[2:15])


@pytest.mark.slow
def test_every_acknowledged_reading_is_there_once(tmp_path):
    batches, shuffler = list(air_quality().iter_slices(200)), random.Random(0)
    numbers = shuffler.sample(range(len(batches)), len(batches) - 5)
    sendings = [(n, f"batch {n}") for n in numbers + numbers[:8]] + [(n, "") for n in numbers[8:16]]
    shuffler.shuffle(sendings)
    service, acknowledged = Service(tmp_path), set()

    def send(number, key):
        headers = {"Content-Type": "application/x-ndjson", "Idempotency-Key": key}
        service.api.post(api + "readings/", content=batches[number].write_ndjson(), headers=headers).raise_for_status()
        acknowledged.add(number)

    def times():
        answer = service.api.get(api + "readings/", params={"format": "parquet"}).raise_for_status()
        return pl.read_parquet(BytesIO(answer.content))["time"]

    with service:
        slug = service.create("Air quality")
        api = f"/api/v1/datasets/{slug}/"
        service.api.put(api + "stream/", json={"cut_count": 2500}).raise_for_status()
        with ThreadPoolExecutor(2) as pool:
            for sending in sendings[:20]:
                send(*sending)
            wait_for(lambda: service.api.get(api + "stream/").json()["metrics"])
            flying = [pool.submit(send, *sending) for sending in sendings[20:]]
            flying[8].result()
            service.stop(signal.SIGKILL)
        assert all(isinstance(one.exception(), httpx.HTTPError | RuntimeError | None) for one in flying)
        service.start()
        survivors = times()
        assert survivors.is_unique().all()
        assert {time for number in acknowledged for time in batches[number]["time"]} <= set(survivors)

        for sending in sendings[20:]:
            send(*sending)
        expected = pl.concat(batches[number] for number in sorted(numbers))
        assert service.outcome(service.api.post(api + "readings/cut/").json()["url"])["state"] == "ready"
        assert fairline.load(f"{service.url}/datasets/{slug}").equals(expected)
        metrics = service.api.get(api + "stream/").json()["metrics"]
        hours = (expected["time"].max() - expected["time"].min()).total_seconds() / 3600 + 1
        assert metrics["readings"] == expected.height < hours
        assert metrics["completeness"] == pytest.approx(expected.height / hours)
        assert service.api.get(api + "readings/set-aside/").json()["results"] == []
