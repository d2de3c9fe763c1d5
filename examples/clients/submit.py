#!/usr/bin/env python3
"""Submits a job, follows it, and prints its winner: submit.py HOST:PORT KERNEL TYPE.

It needs grpcio, and the modules that protoc makes of proto/ on PYTHONPATH. With $WARPSWEEP_TLS_CA
it uses TLS, and with $WARPSWEEP_TOKEN a token.
"""

import os
import sys
from pathlib import Path

import grpc

from warpsweep.v1 import client_service_pb2 as api
from warpsweep.v1 import client_service_pb2_grpc, job_pb2

address, kernel, item_type = sys.argv[1:]
if ca := os.environ.get("WARPSWEEP_TLS_CA"):
    channel = grpc.secure_channel(address, grpc.ssl_channel_credentials(Path(ca).read_bytes()))
else:
    channel = grpc.insecure_channel(address)
token = [("authorization", "Bearer " + os.environ.get("WARPSWEEP_TOKEN", ""))]
client = client_service_pb2_grpc.ClientServiceStub(channel)

spec = job_pb2.JobSpec(problem={"kernel": kernel, "options": {"type": item_type}}, max_variants=200)
job = client.SubmitJob(api.SubmitJobRequest(spec=spec), metadata=token).job
for update in client.WatchJob(api.WatchJobRequest(job_id=job.id), metadata=token):
    job = update.job
if job.state != job_pb2.JOB_STATE_DONE:
    sys.exit(f"job {job.id} has no winner: {job.message}")
for search in job.searches:
    print(f"{search.environment.gpu.model}: {search.winner.variant} {search.winner.score:.3f}")
