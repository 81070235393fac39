// Logs: exporting, importing, checking, replaying, reviewing and forking them.

package backnine

import (
	"context"
	"io"
	"iter"

	"backnine.example/backnine/gen/pb"
	"google.golang.org/protobuf/proto"
)

// Log is the record of a match, on the server or in a file.
type Log struct {
	source *pb.LogSource
	caller caller
}

// Log refers to the match's log. The server yields it once the match is over,
// or at any time to the host of a practice match.
func (m *Match) Log() *Log {
	return &Log{&pb.LogSource{Source: &pb.LogSource_MatchId{MatchId: m.ID}}, m.caller}
}

// Log refers to the contents of a log file, plain or gzipped.
func (c *Client) Log(file []byte) *Log {
	return &Log{&pb.LogSource{Source: &pb.LogSource_File{File: file}}, caller{c, c.key}}
}

// Export gets the match's log file.
func (m *Match) Export(ctx context.Context) ([]byte, error) {
	var file []byte
	err := m.caller.client.retry(ctx, func(*outage) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		file = nil
		stream, err := pb.NewReplayServiceClient(m.caller).ExportLog(ctx, &pb.ExportLogRequest{MatchId: m.ID})
		for err == nil {
			var piece *pb.ExportLogResponse
			piece, err = receive(m.caller.client, stream, cancel)
			file = append(file, piece.GetData()...)
		}
		if err == io.EOF {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Import stores a finished match from its log file, under a new id. Anyone may
// find and export a listed one.
func (c *Client) Import(ctx context.Context, file []byte, listed bool) (*HostedMatch, error) {
	request := &pb.ImportLogRequest{RequestId: newRequestID(), File: file, Listed: listed}
	imported, err := pb.NewReplayServiceClient(c.Conn()).ImportLog(ctx, request)
	if err != nil {
		return nil, err
	}
	return c.host(imported.GetTickets()), nil
}

// Verify checks every move, event and shuffle. A log that fails is no error:
// see Valid and Mismatch.
func (l *Log) Verify(ctx context.Context) (*pb.VerifyLogResponse, error) {
	return l.service().VerifyLog(ctx, &pb.VerifyLogRequest{Log: l.source})
}

// Review says what each decision cost.
func (l *Log) Review(ctx context.Context) (*pb.ReviewMatchResponse, error) {
	return l.service().ReviewMatch(ctx, &pb.ReviewMatchRequest{Log: l.source})
}

// Frames yields each event with the table after it. The request may be nil, or
// may set FromSeq, Eyes and the Count to fetch at a time.
func (l *Log) Frames(ctx context.Context, request *pb.GetFramesRequest) iter.Seq2[*pb.Frame, error] {
	return func(yield func(*pb.Frame, error) bool) {
		sent := &pb.GetFramesRequest{FromSeq: 1, Count: 500}
		proto.Merge(sent, request)
		sent.Log = l.source
		for {
			page, err := l.service().GetFrames(ctx, sent)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, frame := range page.Frames {
				if !yield(frame, nil) {
					return
				}
			}
			sent.FromSeq += uint32(len(page.Frames))
			if len(page.Frames) == 0 || sent.FromSeq > page.LastSeq {
				return
			}
		}
	}
}

// Fork starts a practice match from an event. The request needs Seq and Players.
func (l *Log) Fork(ctx context.Context, request *pb.ForkMatchRequest) (*HostedMatch, error) {
	sent := &pb.ForkMatchRequest{RequestId: newRequestID()}
	proto.Merge(sent, request)
	sent.Log = l.source
	forked, err := l.service().ForkMatch(ctx, sent)
	if err != nil {
		return nil, err
	}
	return l.caller.client.host(forked.GetTickets()), nil
}

func (l *Log) service() pb.ReplayServiceClient { return pb.NewReplayServiceClient(l.caller) }
