"""Real servers on loopback, and the program run against them. Shared by the tests, the demo and the benchmarks."""

from rig.certificates import Authority, Identity
from rig.history import History, parse_json, parse_lines, replay
from rig.job import Job, Raw, console, local_file, millrace, program
from rig.kafka import Kafka, Record, changes_of
from rig.mysql import Mysql
from rig.node import Node, job_path
from rig.process import Process, free_port, scratch_folder, wait_until
from rig.relay import Relay
from rig.session import Database, Session

__all__ = [
    "Authority",
    "Database",
    "History",
    "Identity",
    "Job",
    "Kafka",
    "Mysql",
    "Node",
    "Process",
    "Raw",
    "Record",
    "Relay",
    "Session",
    "changes_of",
    "console",
    "free_port",
    "job_path",
    "local_file",
    "millrace",
    "parse_json",
    "parse_lines",
    "program",
    "replay",
    "scratch_folder",
    "wait_until",
]
