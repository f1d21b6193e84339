"""Writes a folder of seeds and a dictionary for each fuzzer. Each fuzzer's source says how its input is laid out.

usage: python -m fuzz.seeds FOLDER
"""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from fuzz.seeds.literals import by_test, examples, in_tests, words
from fuzz.seeds.recording import FORMATS, Recording, record

SEPARATOR = b"\n~~\n"
PARTIAL_UPDATE = 39
GTIDS = b"3e11fa47-71ca-11e1-9e33-c80aa9429562:1-5:7"
Seeds = Iterator[bytes]


def pieces(*parts: bytes) -> bytes:
    return SEPARATOR.join(parts)


def binlog(recording: Recording) -> Seeds:
    for number, (mariadb, events) in enumerate(recording.logs):
        # Without its statements, a table is known by its table map alone.
        for chosen in (events, events[2:]):
            framed = (bytes([event.kind, event.flags]) + event.body for event in chosen)
            yield bytes([number % 2 + 2 * mariadb, (number + len(chosen)) % 6]) + pieces(*framed)


def binary_json(recording: Recording) -> Seeds:
    for rows in (event.body for events in recording.documents for event in events if event.kind == PARTIAL_UPDATE):
        # The header and the bitmaps, the old document after its length, then three more bytes and the edits' length.
        end = 18 + int.from_bytes(rows[14:18], "little")
        yield rows[18:end]
        yield pieces(rows[18:end], rows[end + 7 :])


def ddl(recording: Recording) -> Seeds:
    statement = re.compile(rb"\W*(create|alter|drop|rename|truncate|insert|update|delete|set)\s", re.IGNORECASE)
    tests = by_test("unit/codecs/ddl/*.cpp", "unit/transforms/*.cpp", "e2e/test_*.py")
    scripts = [[sql for text in texts for sql in text.split(b"; ") if statement.match(sql)] for texts in tests]
    for number, script in enumerate(filter(None, scripts + recording.statements)):
        yield bytes([number % 8 * 32 + number % 2 * 8, 0]) + pieces(*script[:12])
        yield from (bytes([8, 0]) + sql for sql in script if sql[:5].upper() == b"ALTER")
    yield from (b"\0\0CREATE TABLE u (c " + kind + b")" for kind, _ in recording.values)


def job_file(_: Recording) -> Seeds:
    yield from examples()
    source = b"source { MySQL-CDC { hostname = h, username = u, database-names = [d]\n%s\n} }\n"
    kafka = b"source { Kafka { bootstrap.servers = h, topic = t, format = canal_json } }\n"
    target = b'sink { Jdbc { url = "jdbc:mysql://h/", username = u }\nKafka { bootstrap.servers = h, topic = t } }'
    yield from (kafka + target, source % b"" + target)
    for text in in_tests("unit/config/*_test.cpp", "e2e/test_bad_input.py"):
        yield from (text, source % text)
    for text in in_tests("unit/transforms/*_test.cpp"):
        if re.match(rb"\s*(Route|Columns|Where)", text):
            yield (kafka if b"JSON_PATH" in text.upper() else source % b"") + b"transform {\n" + text + b"\n}"


def imports(_: Recording) -> Seeds:
    for texts in by_test("unit/config/import_test.cpp", "e2e/test_import.py"):
        long = [text for text in texts if len(text) > 20]
        yield from (bytes([product]) + text for product in (0, 1) for text in (*long, b"\n".join(long)))
    connector = b"connector.class=io.debezium.connector.mysql.MySqlConnector\ndatabase.hostname=h\ntopic.prefix=p\n"
    offset = {"offsets": [{"partition": {"server": "p"}, "offset": {"file": "b.1", "pos": 4, "gtids": GTIDS.decode()}}]}
    yield b"\0" + pieces(connector, json.dumps(offset).encode())
    yield from (b"\0" + pieces(connector, text) for text in in_tests("unit/config/import_test.cpp"))


def dsn(_: Recording) -> Seeds:
    files = ("mysql/address_test.cpp", "kafka/client_properties_test.cpp", "kafka/topic_template_test.cpp")
    yield from (pieces(text, b"p@ss") for text in in_tests(*(f"unit/connectors/{name}" for name in files)))


def json_path(recording: Recording) -> Seeds:
    documents = [text for kind, text in recording.values if kind == b"JSON"] + recording.records["canal_json"][:2]
    paths = {path for text in in_tests("unit/transforms/*.cpp") for path in re.findall(rb"\$[.\[*][^\s\"]*", text)}
    yield from (pieces(path, document) for path in sorted(paths) for document in documents)


def expression(recording: Recording) -> Seeds:
    row = b'{"id":-1,"big":18446744073709551615,"type":"END BATCH","price":12.10,"gone":null,"x":{"k":[1]},"w":"a,c"}'
    yield from (pieces(text, row) for text in in_tests("unit/transforms/expression_test.cpp"))
    yield from (pieces(b"this.c == this.id", record) for record in recording.records["json"][:40])


def kafka_formats(recording: Recording) -> Seeds:
    for number, name in enumerate(FORMATS):
        yield from (bytes([number, 0, way % 6]) + text for way, text in enumerate(recording.records[name]))
        for text in in_tests("unit/codecs/messages/*.cpp"):
            yield bytes([number, 0, 0]) + text.replace(b"'", b'"').replace(b"`", b"'")
    for kind, text in recording.values:
        yield b"\1\0\5" + pieces(json.dumps({"c": text.decode("latin-1")}).encode(), b"", kind)


def message(**fields: int | bytes | list[bytes]) -> bytes:
    """Protobuf, from arguments such as f1=5."""

    def varint(number: int) -> bytes:
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    def encoded(number: int, value: int | bytes) -> bytes:
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        return varint(number << 3 | 2) + varint(len(value)) + value

    listed = {int(name[1:]): value if isinstance(value, list) else [value] for name, value in fields.items()}
    return b"".join(encoded(number, value) for number, values in listed.items() for value in values)


def vstream_events(_: Recording) -> Seeds:
    types = {b"id": b"int", b"v": b"text", b"e": b"enum('a','b')"}
    fields = [message(f1=name, f2=263, f11=kind) for name, kind in types.items()]
    described = message(f1=13, f6=message(f1=b"k.t", f2=fields, f25=1))
    row = message(f1=bytes([2, 6, 2]), f2=b"1oneb")
    for change in (message(f2=row), message(f1=row, f2=row), message(f1=row, f2=row, f3=message(f1=3, f2=b"\7"))):
        yield message(f1=[described, message(f1=12, f2=9, f5=message(f1=b"k.t", f2=[change] * 2, f5=2), f23=b"0")])
    result = message(f1=fields, f4=row)
    place = message(f1=b"k", f2=b"0", f3=b"MySQL56/" + GTIDS, f4=message(f1=b"t", f3=result))
    yield message(f1=message(f1=15, f7=message(f1=place)))
    yield message(f1=message(f1=16, f8=message(f5=[message(f2=b"-80"), message(f2=b"80-")], f6=message(f2=b"0"))))
    yield message(f1=message(f1=3, f20=10**18, f28=GTIDS.split(b":")[0] + b":9"))
    yield message(f1=result)


def printed_rows(recording: Recording) -> Seeds:
    for number, (kind, text) in enumerate(recording.values):
        yield from (bytes([source, number % 6]) + pieces(kind, kind.lower(), text) for source in (0, 2))


def marks(recording: Recording) -> Seeds:
    vgtid = [{"keyspace": "k", "shard": shard, "gtid": f"MySQL56/{GTIDS.decode()}"} for shard in ("-80", "80-")]
    open_transaction = {"stream": 1, "time": 2, "ends_part": False, "next_topic": "t"}
    partitions = {f"t-{index}": [9] for index in range(63)} | {"u-0": [9, 8, 7, 6, [1, 12]]}
    positions = [
        vgtid,
        {"vgtid": vgtid, "time": 1, "leader": "-80", "delivered_changes": 2},
        {"v": 1, "partitions": partitions, "chosen_at": 5, "streams": [[1, 2]], "open": open_transaction},
        json.loads(recording.head) | {"sink_state": "0 1 2 3 between t"},
    ]
    texts = [recording.head, json.loads(recording.head)["position"].encode(), GTIDS]
    texts += [json.dumps(position).encode() for position in positions]
    entries = [
        *recording.entries,
        (b"offsets:v:0", b'{"v-1":[5]}'),
        (b"statements", b"5:0:1 6:2"),
        (b"copy/t", b'{"complete":["-80"],"frontiers":{"80-":"0a"},"rows":1,"again":false}'),
        (b'copy/["d","t"]', b'{"frontier":["1"],"key":"id","rows":1,"again":false}'),
        (b"batching", b"1 2 3 4"),
        (b"k", b'{"value":"new","was":null}'),
        (GTIDS, b""),
    ]
    tests = ("unit/state/*.cpp", "unit/connectors/kafka/[ms]*.cpp", "unit/codecs/binlog/[bg]*_test.cpp")
    for reader in (bytes([number]) for number in range(12)):
        yield from (reader + text for text in in_tests(*tests) if len(text) > 4)
        yield from (reader + pieces(text, *entry) for text in texts for entry in entries)


# Each fuzzer's seeds, and the sources that its dictionary is made of.
FUZZERS: dict[str, tuple[Callable[[Recording], Seeds], list[str]]] = {
    "binary_json": (binary_json, ["codecs/binlog/json_path.cpp"]),
    "binlog": (binlog, ["codecs/binlog/transaction_tracker.cpp"]),
    "ddl": (ddl, ["codecs/ddl/*_parser.cpp", "codecs/ddl/pa*.cpp", "codecs/ddl/tokens.cpp"]),
    "dsn": (dsn, ["connectors/mysql/options/address.cpp", "connectors/kafka/client/jaas.cpp"]),
    "expression": (expression, ["transforms/expression/*.cpp"]),
    "import": (imports, ["config/import/*.cpp"]),
    "job_file": (job_file, ["config/*.cpp", "connectors/**/*options.cpp", "connectors/**/*config.cpp"]),
    "json_path": (json_path, ["transforms/json/json_path.cpp"]),
    "kafka_formats": (kafka_formats, ["codecs/messages/**/*.cpp"]),
    "marks": (marks, ["codecs/ddl/stored_catalog.cpp", "state/*_format.cpp", "connectors/**/schema_notes.cpp"]),
    "printed_rows": (printed_rows, ["codecs/ddl/type_parser.cpp"]),
    "vstream_events": (vstream_events, ["codecs/vstream/vgtid.h"]),
}


def main(folder: Path) -> None:
    recording = record()
    draft = folder.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    for name, (seeds, sources) in FUZZERS.items():
        (draft / name).mkdir(parents=True)
        for number, seed in enumerate(sorted(set(seeds(recording)))):
            (draft / name / str(number)).write_bytes(seed)
        escaped = ("".join(f"\\x{byte:02x}" for byte in word) for word in sorted({SEPARATOR, *words(*sources)}))
        (draft / f"{name}.dict").write_text("".join(f'"{word}"\n' for word in escaped))
    draft.rename(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
