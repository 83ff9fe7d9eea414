"""What /metrics shows."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_SIZES = (1, 2, 4, 8, 16, 32, 64, 128, 512, 2048)

REQUEST_SECONDS = Histogram("taxograft_request_seconds", "Time to answer", ["route", "status"], buckets=_SECONDS)
STAGE_SECONDS = Histogram("taxograft_stage_seconds", "Time in each stage of the work", ["stage"], buckets=_SECONDS)
QUEUE_SECONDS = STAGE_SECONDS.labels("queue")
SCREEN_SECONDS = STAGE_SECONDS.labels("screen")
PLACE_SECONDS = STAGE_SECONDS.labels("place")
COMMIT_SECONDS = STAGE_SECONDS.labels("commit")
BATCH_CONCEPTS = Histogram("taxograft_batch_concepts", "Concepts in each call to the models", buckets=_SIZES)
QUEUED_CONCEPTS = Gauge("taxograft_queued_concepts", "Concepts waiting for the models")
VERDICTS = Counter("taxograft_verdicts", "Concepts screened", ["verdict"])
REVISION = Gauge("taxograft_revision", "The revision being served")
CONCEPTS = Gauge("taxograft_concepts", "Concepts in the taxonomy")
DESCRIPTION_LOOKUPS = Counter("taxograft_description_lookups", "Edges looked up in the cache", ["outcome"])
UNDESCRIBED_EDGES = Gauge("taxograft_undescribed_edges", "Committed edges waiting for the LLM")
LLM_SECONDS = Histogram(
    "taxograft_llm_seconds", "Time for the LLM to answer", ["asked", "outcome"], buckets=(0.25, 1, 2.5, 5, 10, 30, 120)
)
