"""Running jobs."""

import logging
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from django.db import Error, connection

from fairline.catalogue import jobs, local_copies, notices
from fairline.catalogue.models import Job
from fairline.catalogue.outages import Outage, outage_behind
from fairline.catalogue.processes import own_name
from fairline.catalogue.services.datasets import announce_embargo_end
from fairline.catalogue.services.harvests import run_if_due
from fairline.catalogue.services.market_offers import announce_offer
from fairline.catalogue.services.source_checks import check_if_due
from fairline.catalogue.streams.alerts import look_for_silence, tell_of_drift
from fairline.catalogue.streams.cuts import cut_if_due
from fairline.catalogue.upkeep.collecting import collect_as_job
from fairline.catalogue.waking import wake_sender
from fairline.exchange.datacite import update_dois
from fairline.exchange.following import check_source
from fairline.exchange.harvest.runs import harvest
from fairline.exchange.sender import send_webhooks
from fairline.provenance.renderings import render_missing
from fairline.worker.baselines import check_baseline, train_baseline
from fairline.worker.checks import check_version
from fairline.worker.comparing import compare_on_request
from fairline.worker.erasing import erase
from fairline.worker.guard import guarded
from fairline.worker.lineage import discover_lineage
from fairline.worker.pipeline import process_upload
from fairline.worker.previews import make_preview
from fairline.worker.samples import make_sample
from fairline.worker.streaming import process_stream

# Each must be safe to run twice, even at the same time: a worker that was taken for dead may not be.
HANDLERS: dict[str, Callable[[int], None]] = {
    Job.Kind.UPLOAD: process_upload,
    Job.Kind.ERASURE: erase,
    Job.Kind.STREAM: process_stream,
    Job.Kind.CUT_TIMER: cut_if_due,
    Job.Kind.CHECKS: check_version,
    Job.Kind.LINEAGE: discover_lineage,
    Job.Kind.PREVIEW: make_preview,
    Job.Kind.COMPARISON: compare_on_request,
    Job.Kind.EMBARGO: announce_embargo_end,
    Job.Kind.OFFER: announce_offer,
    Job.Kind.RENDERING: render_missing,
    Job.Kind.WEBHOOKS: send_webhooks,
    Job.Kind.WEBHOOK_TIMER: wake_sender,
    Job.Kind.MAIL: notices.send,
    Job.Kind.HARVEST: harvest,
    Job.Kind.HARVEST_TIMER: run_if_due,
    Job.Kind.DRIFT: tell_of_drift,
    Job.Kind.SILENCE: look_for_silence,
    Job.Kind.SOURCE: check_source,
    Job.Kind.SOURCE_TIMER: check_if_due,
    Job.Kind.DOI: update_dois,
    Job.Kind.BASELINE: train_baseline,
    Job.Kind.BASELINE_CHECK: check_baseline,
    Job.Kind.SAMPLE: make_sample,
    Job.Kind.COLLECTION: collect_as_job,
}

_RECONNECT_SECONDS = 1

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


def work() -> None:
    """Run jobs until none can start."""
    while job := _patiently(jobs.claim, _claim_afresh):
        run(job)


def _claim_afresh() -> Job | None:
    for job in jobs.running_in(own_name()):  # the claim was committed, but the answer never came
        jobs.wait_out(job, Outage.DATABASE)
    return jobs.claim()


def run(job: Job) -> None:
    with guarded(job):
        _patiently(_attempt(job))
    local_copies.give_back()


def _attempt(job: Job) -> Callable[[], None]:
    """Run the job, and give what records its outcome."""
    try:
        HANDLERS[job.kind](job.subject)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in Polars is no Exception
        if outage := outage_behind(error):
            logger.warning("Job %s must wait. %s", job.pk, outage.value)
            return partial(jobs.wait_out, job, outage)
        # Without the message, which may quote the data.
        logger.error(
            "Job %s raised %s\n%s",
            job.pk,
            type(error).__name__,
            "".join(traceback.format_tb(error.__traceback__)),
        )
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        return partial(jobs.retry_or_fail, job, f"stopped each time with an error on the server ({cause})")
    return partial(jobs.finish, job)


def _patiently(action: Callable[[], Result], again: Callable[[], Result] | None = None) -> Result:
    """However long the database is away."""
    while True:
        try:
            return action()
        except Error as error:
            if not outage_behind(error):
                raise
        connection.close()
        time.sleep(_RECONNECT_SECONDS)
        action = again or action
