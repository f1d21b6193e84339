// Writes a number of row changes from a binlog to a file, each as the JSON line [before, after] of bare arrays.
// It takes the tables whose names start with t. It looks up no column names, converts no character set, follows no DDL,
// verifies no checksum, keeps no checkpoint and never syncs.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

func main() {
	port := flag.Uint("port", 0, "the server's port on 127.0.0.1")
	user := flag.String("user", "", "the user, whose password is in MYSQL_PWD")
	file := flag.String("file", "", "the binlog to start in")
	offset := flag.Uint("offset", 4, "the offset to start at")
	count := flag.Int("count", 0, "the number of changes to write")
	path := flag.String("output", "", "the file to write")
	flag.Parse()

	syncer := replication.NewBinlogSyncer(replication.BinlogSyncerConfig{
		ServerID: 1001, Flavor: "mysql", Host: "127.0.0.1", Port: uint16(*port),
		User: *user, Password: os.Getenv("MYSQL_PWD"), RowsEventDecodeFunc: decodeIfChosen,
	})
	stream, err := syncer.StartSync(mysql.Position{Name: *file, Pos: uint32(*offset)})
	must(err)
	output, err := os.Create(*path)
	must(err)
	writer := bufio.NewWriterSize(output, 1<<20)
	encoder := json.NewEncoder(writer)
	for written := 0; written < *count; {
		event, err := stream.GetEvent(context.Background())
		must(err)
		written += writeEvent(encoder, event)
	}
	must(writer.Flush())
}

func decodeIfChosen(event *replication.RowsEvent, data []byte) error {
	position, err := event.DecodeHeader(data)
	if err != nil || event.Table.Table[0] != 't' {
		return err
	}
	return event.DecodeData(position, data)
}

func writeEvent(encoder *json.Encoder, event *replication.BinlogEvent) (changes int) {
	switch body := event.Event.(type) {
	case *replication.RowsEvent:
		changes = write(encoder, event.Header.EventType, body.Rows)
	case *replication.TransactionPayloadEvent:
		for _, inner := range body.Events {
			changes += writeEvent(encoder, inner)
		}
	}
	return changes
}

func write(encoder *json.Encoder, kind replication.EventType, rows [][]any) (changes int) {
	var change [2][]any
	for i := 0; i < len(rows); i++ {
		switch kind {
		case replication.WRITE_ROWS_EVENTv2:
			change[1] = rows[i]
		case replication.DELETE_ROWS_EVENTv2:
			change[0] = rows[i]
		default:
			change[0], change[1] = rows[i], rows[i+1]
			i++
		}
		must(encoder.Encode(&change))
		changes++
	}
	return changes
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
